// Gaussian blur along the stack: through time or depth.
// The kernel is cut at 4σ, and the stack is reflected at its ends.
// Reference: scipy.ndimage.gaussian_filter1d.
// layers: max(1, reach)
// offset: keeps
uniform float sigma = 1.0; // min=0 max=50 slider=0.3,50 log unit=layers "Standard deviation of the kernel"
uniform int reach;         // = int(4 * sigma + 0.5)
uniform float curve[];     // = [exp(-0.5 * (k / max(sigma, 0.01)) ** 2) for k in range(-reach, reach + 1)]
uniform float area;        // = sum(curve)
uniform vec2 taps[];       // = [(curve[k + reach] / area, k) for k in range(-reach, reach + 1)]

// It sums halved differences from the centre, so a large mean costs no digits and nothing overflows.
float process(ivec2 p) {
    float centre = at(p);
    vec2 sum = vec2(0.0);
    for (vec2 tap : taps) {
        float v = at(p, layer + int(tap.y));
        precise float rise = 0.5 * v - 0.5 * centre;
        if (valid(v)) sum += tap.x * vec2(rise, 1.0);
    }
    return valid(centre) ? 2.0 * (0.5 * centre + sum.x / sum.y) : centre;
}
