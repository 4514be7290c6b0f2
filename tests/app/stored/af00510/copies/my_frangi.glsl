// Frangi's vesselness: finds lines of one width, from 0 to 1.
// With the Hessian's eigenvalues |λ₁| ≤ |λ₂|, it is exp(−λ₁²/2β²λ₂²)·(1 − exp(−(λ₁² + λ₂²)/2γ²)) where λ₂ has
// a ridge's sign, and 0 elsewhere. The Hessian is a gaussian derivative of σ/√2 taken twice, with no σ² factor.
// A missing neighbour takes the centre's value. For several widths, `blend` them with `max`.
// Reference: skimage.filters.frangi with one σ, which also answers to the wrong sign where λ₁ is exactly 0.
// offset: cancels
uniform float sigma = 2.0;        // min=0.7 max=50 log unit=px "About half the width of the lines"
uniform float beta = 0.5;         // min=0.05 max=10 log "Smaller values reject blobs more strictly"
uniform float gamma = 1.0;        // min=0 unit=delta auto=0.1*std "Weaker curvature counts as noise"
uniform bool black_ridges = true; // "Find dark lines, not bright ones"
uniform float spread;             // = max(sigma, 0.7) / sqrt(2)
uniform int reach;                // = int(5.5 * spread + 0.5)

#include <derivative.glsl>
#include <maths.glsl>

// pass slopes: 0, reach
vec2 slopes(ivec2 p) {
    float centre = at(p);
    return valid(centre) ? derivatives(p, centre) : vec2(NO_DATA);
}

// Along the row: the slope across it smoothed, and the derivatives of both slopes.
// pass slope_rows: reach, 0
vec3 slope_rows(ivec2 p) {
    vec2 own = slopes_at(p);
    vec3 sum = vec3(0.0);
    for (vec3 tap : taps) {
        vec2 slope = slopes_at(p + ivec2(int(tap.z), 0));
        sum += tap.xyy * (valid(slope.x) ? slope : own).yyx;
    }
    return valid(own.x) ? sum : vec3(NO_DATA);
}

// halo: 0, reach
float process(ivec2 p) {
    vec3 own = slope_rows_at(p), hessian = vec3(0.0); // yy, xy, xx
    for (vec3 tap : taps) {
        vec3 row = slope_rows_at(p + ivec2(0, int(tap.z)));
        hessian += tap.yxx * (valid(row.x) ? row : own);
    }
    if (!valid(at(p))) return at(p);
    float mean = (black_ridges ? 0.5 : -0.5) * (hessian.x + hessian.z);
    float apart = magnitude(vec2(hessian.y, 0.5 * (hessian.x - hessian.z)));
    if (mean <= 0.0) return 0.0;
    float blob = (mean - apart) / (mean + apart) / beta;
    float strength = min(over(magnitude(vec2(mean - apart, mean + apart)), gamma), 10.0);
    float energy = 0.5 * strength * strength; // 1 - exp(-energy) loses its digits where that is small
    return exp(-0.5 * blob * blob) * (energy < 0.02 ? energy * (1.0 - energy * (0.5 - energy / 6.0)) : 1.0 - exp(-energy));
}
