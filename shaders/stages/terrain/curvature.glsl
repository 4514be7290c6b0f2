// Curvature of the surface: positive on ridges, and negative in hollows.
// Zevenbergen and Thorne's second derivatives over 3×3 pixels, negated, in height per ground unit squared. Profile
// is the one down the slope and plan the one along the contour; both are 0 on level ground. Total is −(zxx + zyy).
// A missing neighbour is extrapolated along the parabola through the centre and the two pixels opposite.
// Reference: NumPy.
// halo: 2
// edge: missing
// offset: removes
// result unit: "{value}/{ground}^2"
uniform int mode = 0; // choices=total,profile,plan "The direction in which the surface bends"

#include <horn.glsl>

// The rise to a neighbour, as horn_rise gives it. With only one pixel opposite, the extrapolation is straight.
float rise_to(ivec2 p, ivec2 way, float centre) {
    float back = horn_rise(p - way, centre), further = horn_rise(p - 2 * way, centre);
    float bend = either(present(at(p - way)), either(present(at(p - 2 * way)), further - 2.0 * back, 0.0), 0.0);
    return either(present(at(p + way)), horn_rise(p + way, centre), bend - back);
}

// How far a corner lies above the plane through the centre and the two pixels beside it, and 1. Or 0 and 0.
vec2 warp(ivec2 corner, float centre, float beside) {
    bool has = present(at(corner));
    return vec2(either(has, horn_rise(corner, centre) - beside, 0.0), either(has, 1.0, 0.0));
}

// The second derivative along a direction on the ground, given in the picture's axes.
float along(vec2 way, vec2 bend, float twist) { return dot(bend, way * way) + 2.0 * twist * way.x * way.y; }

float process(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return centre;
    vec2 before = vec2(rise_to(p, ivec2(-1, 0), centre), rise_to(p, ivec2(0, -1), centre));
    vec2 after = vec2(rise_to(p, ivec2(1, 0), centre), rise_to(p, ivec2(0, 1), centre));
    vec2 bend = (before + after) / (pixel_size * pixel_size);
    if (mode == mode_total && !fs_turned) return -8.0 * (bend.x + bend.y);

    vec2 run = vec2(fs_right, up) * pixel_size, slope = (after - before) / run;
    vec2 rising = warp(p + 1, centre, after.x + after.y) + warp(p - 1, centre, before.x + before.y);
    vec2 falling = warp(p + ivec2(1, -1), centre, after.x + before.y) + warp(p + ivec2(-1, 1), centre, before.x + after.y);
    float twist = (rising.x - falling.x) / max(1.0, rising.y + falling.y) / (run.x * run.y);
    if (mode == mode_total) return -8.0 * (along(fs_to_picture[0], bend, twist) + along(fs_to_picture[1], bend, twist));
    if (slope == vec2(0.0)) return 0.0;
    slope /= max(abs(slope.x), abs(slope.y));
    vec2 way = normalize(fs_turned ? slope * fs_to_picture : slope);
    if (mode == mode_plan) way = vec2(-way.y, way.x);
    return -8.0 * along(fs_turned ? fs_to_picture * way : way, bend, twist);
}
