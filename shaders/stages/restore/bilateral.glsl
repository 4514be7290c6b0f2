// Bilateral filter: a blur that does not cross edges.
// The mean over a disc of radius ⌈3·sigma_spatial⌉, weighted by exp(−distance²/2·sigma_spatial²) times
// exp(−difference²/2·sigma_color²). Each channel is filtered by itself.
// Reference: NumPy in float64, which cv2.bilateralFilter confirms.
// halo: reach
// offset: keeps
uniform float sigma_spatial = 2.0; // min=0.3 max=16 log unit=px "How far the blur reaches"
uniform float sigma_color = 1.0;   // min=0 log unit=delta auto=0.1*(p98-p2) "Larger differences count as edges"
uniform int reach;                 // = ceil(3 * sigma_spatial)
uniform float sharpness;           // = sqrt(2 / log(2)) / min(max(sigma_color, 1e-37), 1e38)
uniform int run_length;            // = 8
uniform int margin;                // = 16
uniform int lanes[];               // = range(run_length)

// The base-2 logarithm of a distance's weight is lowest + falloff·distance². Like the differences, the weights are
// scaled down so that the sum cannot overflow.
uniform float falloff; // = -1 / (2 * log(2) * sigma_spatial ** 2)
uniform float lowest;  // = -2 * log2(2 * reach + 1)

#include <either.glsl>

// A hole is held as infinity, which has no weight.
// run process: 1, run_length, margin
float[run_length] process_run(ivec2 p) {
    float centre[run_length] = at_run(p), sum[run_length], total[run_length];
    for (int k : lanes) { sum[k] = total[k] = 0.0; }
    ivec2 low = ivec2(-reach);
    do {
        at_hold(low, min(margin, 2 * reach), INFINITY);
        ivec2 high = min(low + margin, reach), d = low;
        do {
            int arm = int(sqrt(float(reach * reach - d.y * d.y) + 0.5));
            for (d.x = max(low.x, -arm); d.x <= min(high.x, arm); ++d.x) {
                float values[run_length] = at_held(d), spatial = lowest + falloff * float(d.x * d.x + d.y * d.y);
                for (int k : lanes) {
                    precise float rise = fma(0.5, values[k], -0.5 * centre[k]);
                    float apart = rise * sharpness, weight = exp2(fma(-apart, apart, spatial));
                    sum[k] = fma(weight, min(rise, 3.402823466e38), sum[k]);
                    total[k] += weight;
                }
            }
        } while (++d.y <= high.y);
        low = high.x < reach ? ivec2(high.x + 1, low.y) : ivec2(-reach, high.y + 1);
    } while (low.y <= reach);
    for (int k : lanes) { centre[k] = either(valid(centre[k]), 2.0 * (0.5 * centre[k] + sum[k] / total[k]), centre[k]); }
    return centre;
}
