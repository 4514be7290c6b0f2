// Topographic openness, in degrees: above 90 on ridges, and below in hollows.
// 90° less the mean horizon angle, along the rays of `sky_view`. Edges are mirrored. A ray that meets only holes
// is left out, where rvt counts it as pointing straight down. Negative openness is that of the heights' negatives.
// Reference: rvt.vis.sky_view_factor with compute_opns.
// edge: mirror
// offset: ignores
// result unit: "deg"
uniform int directions = 16; // min=1 max=64 slider=4,64 "How many rays look for the horizon"
uniform int radius = 10;     // min=1 max=100 unit=px "How far each ray looks"
uniform int min_radius = 1;  // min=1 max=100 unit=px "Where each ray starts. More than 1 passes over noise"
uniform bool negative = false; // "Look downwards: hollows are then open, and ridges closed"

#define LOWEST (-INFINITY)
#define NEGATIVE negative

// It sums the angles, and counts the rays that have met a pixel. atan(t) = π/4 + atan((t − 1)/(t + 1)) needs no
// choice of octant. The polynomial is a minimax fit, good to 1e-7, with which level ground gives exactly 0.
vec2 seen(vec2 sums, float tangent) {
    precise float u = fma(-2.0, 1.0 / (abs(tangent) + 1.0), 1.0), z = u * u;
    precise float tail = fma(z, fma(z, fma(z, fma(z, -0.00397521816, 0.0215870328), -0.0555311926), 0.096156083), -0.138987958);
    precise float angle = fma(u, fma(z, fma(z, fma(z, tail, 0.199447215), -0.333297104), 0.999999345), 0.785398163);
    float with_sign = intBitsToFloat(floatBitsToInt(angle) ^ floatBitsToInt(tangent) & 1 << 31);
    precise float met = clamp(fma(tangent, 2e-38, 8.0), 0.0, 1.0); // 0 only for LOWEST
    precise vec2 more = vec2(fma(met, with_sign, sums.x), sums.y + met);
    return more;
}

float from_sums(vec2 sums) {
    precise float openness = 90.0 - 57.295779513 * (sums.x / max(sums.y, 1.0));
    return openness;
}

#include <rays.glsl>
