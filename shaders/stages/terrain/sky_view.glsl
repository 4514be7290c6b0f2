// Sky-view factor: the share of the sky that is visible, from 0 to 1.
// The mean over the directions of 1 − sin(horizon angle). Edges are mirrored.
// Reference: rvt.vis.sky_view_factor.
// edge: mirror
// offset: ignores
// result kind: shade
uniform int directions = 16; // min=1 max=64 slider=4,64 "How many rays look for the horizon"
uniform int radius = 10;     // min=1 max=100 unit=px "How far each ray looks"
uniform int min_radius = 1;  // min=1 max=100 unit=px "Where each ray starts. More than 1 passes over noise"
uniform float share;         // = 1 / directions

const float LOWEST = 0.0;
#define NEGATIVE false

// It sums the sines.
vec2 seen(vec2 sums, float tangent) {
    precise float t = min(tangent, 1e18), hidden = fma(t, inversesqrt(fma(t, t, 1.0)), sums.x);
    return vec2(hidden, 0.0);
}

float from_sums(vec2 sums) {
    precise float sky = 1.0 - sums.x * share;
    return max(0.0, sky);
}

#include <rays.glsl>
