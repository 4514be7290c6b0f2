// Richardson-Lucy deconvolution: undoes a gaussian blur.
// From a flat start, each round multiplies the estimate by gaussian(input / gaussian(estimate)). A layer with
// negative values is lifted until its least is 0, and lowered again afterwards.
// Reference: skimage.restoration.richardson_lucy with clip=False, away from the edges, which it pads with zeros.
// repeat: num_iter
// result unit: "{value}"
uniform float sigma = 1.5; // min=0.3 max=20 log unit=px "Standard deviation of the blur to undo"
uniform int num_iter = 10; // min=1 max=200 slider=1,50 "Rounds. More give a sharper and noisier result"
uniform int reach;         // = int(4 * sigma + 0.5)
uniform float curve[];     // = [exp(-0.5 * (k / sigma) ** 2) for k in range(-reach, reach + 1)]
uniform float area;        // = sum(curve)
uniform vec2 taps[];       // = [(curve[k + reach] / area, k) for k in range(-reach, reach + 1)]

#include <maths.glsl>

float estimate(float stored) { return iteration == 0 && valid(stored) ? 1.0 : stored; }

// A value and its weight, which a hole does not have.
vec2 counted(float v) { return valid(v) ? vec2(v, 1.0) : vec2(0.0); }

// pass estimate_rows: reach, 0
vec2 estimate_rows(ivec2 p) {
    vec2 sum = vec2(0.0);
    for (vec2 tap : taps) { sum += tap.x * counted(estimate(at(p + ivec2(int(tap.y), 0)))); }
    return sum;
}

// pass ratios: 0, reach
float ratios(ivec2 p) {
    vec2 sum = vec2(0.0);
    for (vec2 tap : taps) { sum += tap.x * estimate_rows_at(p + ivec2(0, int(tap.y))); }
    float seen = original(p);
    return !valid(seen) ? NO_DATA : sum.x > 0.0 ? over((seen - min(input_min, 0.0)) * sum.y, sum.x) : 0.0;
}

// pass ratio_rows: reach, 0
vec2 ratio_rows(ivec2 p) {
    vec2 sum = vec2(0.0);
    for (vec2 tap : taps) { sum += tap.x * counted(ratios_at(p + ivec2(int(tap.y), 0))); }
    return sum;
}

// halo: 0, reach
float process(ivec2 p) {
    vec2 sum = vec2(0.0);
    for (vec2 tap : taps) { sum += tap.x * ratio_rows_at(p + ivec2(0, int(tap.y))); }
    float before = at(p), lowered = iteration == iterations - 1 ? min(input_min, 0.0) : 0.0;
    return valid(before) ? estimate(before) * (sum.x / sum.y) + lowered : before;
}
