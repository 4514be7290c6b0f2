// Curvature of the surface: positive on ridges, and negative in hollows.
// Zevenbergen and Thorne's second derivatives over 3×3 pixels, negated, in height per ground unit squared. Profile
// is the one down the slope and plan the one along the contour; both are 0 on level ground. Total is −(zxx + zyy).
// A missing neighbour takes the centre's value.
// Reference: NumPy.
// halo: 1
// offset: removes
// result unit: "{value}/{ground}^2"
uniform int mode = 0; // choices=total,profile,plan "The direction in which the surface bends"

#include <horn.glsl>

float process(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return centre;
    vec2 bend = bends(p, centre) / (pixel_size * pixel_size);
    if (mode == mode_total) return -8.0 * (bend.x + bend.y);
    vec2 slope = vec2(horn_rise(p + ivec2(1, 0), centre) - horn_rise(p - ivec2(1, 0), centre),
                      horn_rise(p + ivec2(0, 1), centre) - horn_rise(p - ivec2(0, 1), centre)) / pixel_size;
    if (slope == vec2(0.0)) return 0.0;
    float twist = (horn_rise(p + 1, centre) + horn_rise(p - 1, centre))
                - (horn_rise(p + ivec2(1, -1), centre) + horn_rise(p + ivec2(-1, 1), centre));
    vec2 way = normalize(slope / max(abs(slope.x), abs(slope.y)));
    if (mode == mode_plan) way = vec2(-way.y, way.x);
    return -8.0 * (dot(bend, way * way) + 0.5 * twist / (pixel_size.x * pixel_size.y) * way.x * way.y);
}
