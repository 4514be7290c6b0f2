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

#include <positive.glsl>

#define LOWEST (-INFINITY)
#define NEGATIVE negative

// It sums the angles, and counts the rays that have met a pixel.
// The polynomial is 4.4.49 of Abramowitz and Stegun, good to 2e-8.
vec2 seen(vec2 sums, float tangent) {
    precise float t = min(abs(tangent), 1.0 / abs(tangent)), z = t * t;
    precise float tail = fma(z, fma(z, fma(z, fma(z, 0.0028662257, -0.0161657367), 0.0429096138), -0.07528964), 0.1065626393);
    precise float angle = t * fma(z, fma(z, fma(z, fma(z, tail, -0.1420889944), 0.1999355085), -0.3333314528), 1.0);
    angle = either(positive(abs(tangent) - t), 1.57079632679 - angle, angle);
    bool met = floatBitsToInt(tangent) != floatBitsToInt(LOWEST);
    float with_sign = intBitsToFloat(floatBitsToInt(angle) | floatBitsToInt(tangent) & 1 << 31);
    precise vec2 more = sums + vec2(either(met, with_sign, 0.0), either(met, 1.0, 0.0));
    return more;
}

float from_sums(vec2 sums) {
    precise float openness = 90.0 - 57.295779513 * (sums.x / max(sums.y, 1.0));
    return openness;
}

#include <rays.glsl>
