// Difference of gaussians: keeps detail between two sizes.
// gaussian(low_sigma) − gaussian(high_sigma), each cut at 4σ.
// Reference: scipy.ndimage.gaussian_filter, twice.
// offset: removes
uniform float low_sigma = 1.0;  // min=0 max=200 slider=0.3,200 log unit=px "Smaller detail is smoothed away"
uniform float high_sigma = 4.0; // min=0 max=200 slider=0.3,200 log unit=px "Larger detail is subtracted"
uniform int run_length;         // = 8
uniform ivec2 reach;            // = (int(4 * low_sigma + 0.5), int(4 * high_sigma + 0.5))
uniform ivec2 span;             // = (reach[0] + -reach[0] % 4, reach[1] + -reach[1] % 4)

// The result is far smaller than the blurs, so each keeps what float32 rounds off it.
const bool SWEEPS_REMAINDERS = true;

#include <sweep.glsl>

#define BLUR(name, sigma, reach, read, along) Sweep name = sweep(sigma, reach, false); \
    do { take(name, read(p + name.next * along)); } while (name.next < name.end);

// pass low_rows: span[0], 0
// run low_rows: 8, 1
vec3[8] low_rows_run(ivec2 p) {
    BLUR(s, low_sigma, reach.x, at_run, ivec2(1, 0))
    return swept(s);
}

// pass high_rows: span[1], 0
// run high_rows: 8, 1
vec3[8] high_rows_run(ivec2 p) {
    BLUR(s, high_sigma, reach.y, at_run, ivec2(1, 0))
    return swept(s);
}

// halo: 0, max(span)
// run process: 1, 8
float[8] process_run(ivec2 p) {
    BLUR(low, low_sigma, reach.x, low_rows_at_run, ivec2(0, 1))
    BLUR(high, high_sigma, reach.y, high_rows_at_run, ivec2(0, 1))
    float result[8] = at_run(p);
    vec3 fine[8] = swept(low), coarse[8] = swept(high);
    for (int j : lanes) {
        precise vec2 apart = fine[j].xy - coarse[j].xy;
        result[j] = either(valid(result[j]), apart.x + apart.y, result[j]);
    }
    return result;
}
