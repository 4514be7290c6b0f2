// Bilateral filter: a blur that does not cross edges.
// The mean over a disc of radius ⌈3·sigma_spatial⌉, weighted by exp(−distance²/2·sigma_spatial²) times
// exp(−difference²/2·sigma_color²). Each channel is filtered by itself.
// Reference: NumPy in float64, which cv2.bilateralFilter confirms.
// halo: reach
// offset: keeps
uniform float sigma_spatial = 2.0; // min=0.3 max=16 log unit=px "How far the blur reaches"
uniform float sigma_color = 1.0;   // min=0 log unit=delta auto=0.1*(p98-p2) "Larger differences count as edges"
uniform int reach;                 // = ceil(3 * sigma_spatial)
uniform float sharpness;           // = sqrt(2 / log(2)) / max(sigma_color, 1e-37)

// An offset, and the base-2 logarithm of its weight. Like the differences, the weights are scaled down so that
// the sum cannot overflow.
uniform vec3 taps[]; // = [(x, y, -(x * x + y * y) / (2 * log(2) * sigma_spatial ** 2) - 2 * log2(2 * reach + 1))
                     //    for y in range(-reach, reach + 1) for x in range(-reach, reach + 1)
                     //    if x * x + y * y <= reach * reach]

float process(ivec2 p) {
    float centre = at(p), sum = 0.0, total = 0.0;
    for (vec3 tap : taps) {
        float v = at(p + ivec2(tap.xy));
        precise float rise = 0.5 * v - 0.5 * centre;
        float apart = rise * sharpness, weight = exp2(tap.z - apart * apart);
        if (present(v)) {
            sum += weight * rise;
            total += weight;
        }
    }
    return valid(centre) ? 2.0 * (0.5 * centre + sum / total) : centre;
}
