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

#include <maths.glsl>
#include <slopes.glsl>

// pass slopes: 0, span
// run slopes: 1, 8
vec2[8] slopes_run(ivec2 p) { return slopes_of(p); }

vec3[8] slope(vec2 slopes[8], int axis) {
    vec3 items[8];
    for (int i : lanes) { items[i] = vec3(slopes[i][axis], 0.0, float(valid(slopes[i].x))); }
    return items;
}

// Along the row: the slope across it smoothed, and the derivatives of both slopes.
// pass slope_rows: span, 0
// run slope_rows: 8, 1
vec3[8] slope_rows_run(ivec2 p) {
    Sweep level = sweep(spread, reach, false), twist = sweep(spread, reach, true), bend = twist;
    do {
        vec2 slopes[8] = slopes_at_run(p + ivec2(level.next, 0));
        take(level, slope(slopes, 1));
        take(twist, slope(slopes, 1));
        take(bend, slope(slopes, 0));
    } while (level.next < level.end);
    vec2 own[8] = slopes_at_run(p);
    float levels[8] = swept_from(level, slope(own, 1)), twists[8] = swept_from(twist, slope(own, 1));
    float bends[8] = swept_from(bend, slope(own, 0));
    vec3 rows[8];
    for (int j : lanes) { rows[j] = vec3(either(valid(own[j].x), own[j].y + levels[j], NO_DATA), twists[j], bends[j]); }
    return rows;
}

float vesselness(vec3 hessian) { // yy, xy, xx
    float mean = (black_ridges ? 0.5 : -0.5) * (hessian.x + hessian.z);
    float apart = magnitude(vec2(hessian.y, 0.5 * (hessian.x - hessian.z)));
    float blob = (mean - apart) / (mean + apart) / beta;
    float gain = either(gamma > 1e37, 0.25, 1.0); // a reciprocal this small would be flushed to 0
    precise float strength = min((gain * magnitude(vec2(mean - apart, mean + apart))) / (gain * gamma), 10.0);
    float energy = 0.5 * strength * strength; // 1 - exp(-energy) loses its digits where that is small
    float filled = either(positive(0.02 - energy), energy * (1.0 - energy * (0.5 - energy / 6.0)), 1.0 - exp(-energy));
    return either(positive(mean), exp(-0.5 * blob * blob) * filled, 0.0);
}

// halo: 0, span
// run process: 1, 8
float[8] process_run(ivec2 p) {
    Sweep level = sweep(spread, reach, true), twist = sweep(spread, reach, false), bend = twist;
    do {
        vec3 rows[8] = slope_rows_at_run(p + ivec2(0, level.next));
        take(level, component(rows, 0));
        take(twist, component(rows, 1));
        take(bend, component(rows, 2));
    } while (level.next < level.end);
    vec3 own[8] = slope_rows_at_run(p);
    float yy[8] = swept_from(level, component(own, 0)), xy[8] = swept_from(twist, component(own, 1));
    float xx[8] = swept_from(bend, component(own, 2)), result[8] = at_run(p);
    for (int j : lanes) {
        result[j] = either(valid(result[j]), vesselness(vec3(yy[j], own[j].y + xy[j], own[j].z + xx[j])), result[j]);
    }
    return result;
}
