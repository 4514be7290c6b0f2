// Richardson-Lucy deconvolution: undoes a gaussian blur, or that of a measured point spread function.
// From a flat start, each round multiplies the estimate by blur(input / blur(estimate)). A layer with negative values
// is lifted until its least is 0, and lowered again afterwards. The PSF is a kernel as for convolve, of any scale: one
// with layers deconvolves a z-stack in 3-D, and then the whole stack is lifted alike.
// Reference: skimage.restoration.richardson_lucy with clip=False, away from the edges, which it pads with zeros.
// optional input: psf
// repeat: num_iter
// result unit: "{value}"
uniform float sigma = 1.5; // min=0.3 max=20 log unit=px when=!psf "Standard deviation of the blur to undo"
uniform int num_iter = 10; // min=1 max=200 slider=1,50 "Rounds. More give a sharper and noisier result"
uniform int method = 0;    // choices=auto,direct,fft when=psf "As for convolve"

#include <gauss.glsl>

// The first estimate is 1 everywhere, and so is its blur.
float[16] ratios_of(float seen[16], float blurred[16]) {
    float lift = -min(input_min, 0.0);
    for (int k : lanes) {
        float below = either(iteration == 0, 1.0, blurred[k]);
        float gain = either(positive(below - 1e37), 0.25, 1.0); // a reciprocal this small would be flushed to 0
        precise float ratio = (gain * (seen[k] + lift)) / (gain * below);
        seen[k] = either(valid(seen[k]), either(positive(below), ratio, 0.0), NO_DATA);
    }
    return seen;
}

float[16] improved(float before[16], float factor[16]) {
    float lowered = iteration == iterations - 1 ? min(input_min, 0.0) : 0.0;
    for (int k : lanes) {
        before[k] = either(valid(before[k]), either(iteration == 0, 1.0, before[k]) * factor[k] + lowered, before[k]);
    }
    return before;
}

// pass narrow_ratios: span
// run narrow_ratios: 4, 4, 8
float[16] narrow_ratios_run(ivec2 p) {
    float blurred[16];
    BLUR_SQUARE(blurred, at_hold, at_held)
    return ratios_of(original_run(p), blurred);
}

// pass estimate_rows: span, 0
// run estimate_rows: 16, 1
vec2[16] estimate_rows_run(ivec2 p) {
    vec2 rows[16];
    BLUR_ROWS(rows, at_run, p)
    return rows;
}

// pass ratios: 0, span
// run ratios: 1, 16
// replace ratios: narrow_ratios if narrow
float[16] ratios_run(ivec2 p) {
    float blurred[16];
    BLUR_COLUMNS(blurred, estimate_rows_at_run, p)
    return ratios_of(original_run(p), blurred);
}

// pass at_once: span
// run at_once: 4, 4, 8
float[16] at_once_run(ivec2 p) {
    float factor[16];
    BLUR_SQUARE(factor, ratios_at_hold, ratios_at_held)
    return improved(at_run(p), factor);
}

// pass ratio_rows: span, 0
// run ratio_rows: 16, 1
vec2[16] ratio_rows_run(ivec2 p) {
    vec2 rows[16];
    BLUR_ROWS(rows, ratios_at_run, p)
    return rows;
}

// pass seen: convolve(at, psf, 1, method, 1)
// pass measured_ratios:
float measured_ratios(ivec2 p) {
    float below = iteration == 0 ? 1.0 : seen_at(p), v = original(p);
    float gain = below > 1e37 ? 0.25 : 1.0;
    precise float ratio = (gain * (v - min(input_min, 0.0))) / (gain * below);
    return !valid(v) ? NO_DATA : valid(ratio) && below > 0.0 ? ratio : 0.0;
}

// pass factors: correlate(measured_ratios, psf, 1, method, 1)
// pass measured:
float measured(ivec2 p) {
    float before = at(p), lowered = iteration == iterations - 1 ? min(input_min, 0.0) : 0.0;
    return valid(before) ? (iteration == 0 ? 1.0 : before) * max(factors_at(p), 0.0) + lowered : before;
}

// halo: 0, span
// run process: 1, 16
// replace process: measured if psf
// replace process: at_once if narrow
float[16] process_run(ivec2 p) {
    float factor[16];
    BLUR_COLUMNS(factor, ratio_rows_at_run, p)
    return improved(at_run(p), factor);
}
