// Differences over a 3×3 window. They need a halo of 1 and a valid centre. With `edge: missing`, the gradients
// treat the image's edge as they treat a hole, and so are true for a plane there too.

#include <either.glsl>

// An eighth of the rise from the centre, so that sums cannot overflow. 0 for a missing neighbour.
float horn_rise(ivec2 p, float centre) {
    float v = at(p);
    precise float rise = 0.125 * v - 0.125 * centre;
    return either(present(v), rise, 0.0);
}

// The rise from end to end of three pixels in a line, where one missing end is extrapolated from the other two
// pixels. Then 1 if there are two pixels to give it, and otherwise both are 0.
vec2 fs_horn_line(vec3 rise, bvec3 has) {
    bool known = int(has.x) + int(has.y) + int(has.z) >= 2;
    float first = either(has.x, rise.x, 2.0 * rise.y - rise.z), last = either(has.z, rise.z, 2.0 * rise.y - rise.x);
    return vec2(either(known, last - first, 0.0), float(known));
}

// Three parallel lines, weighted 1, 2, 1. An outer line that gives no rise is extrapolated from the others,
// which leaves the middle one's. If the middle one gives none, the outer ones stand in.
float fs_horn_sum(vec2 first, vec2 middle, vec2 last) {
    bool both = first.y + last.y == 2.0;
    float outer = first.x + last.x;
    return either(middle.y > 0.0, either(both, outer + 2.0 * middle.x, 4.0 * middle.x), either(both, 2.0, 4.0) * outer);
}

// Horn's gradient: rise over run towards the right and the top of the picture. Missing neighbours are
// extrapolated. Where there are no holes, present() is a constant and every choice folds away.
vec2 horn(ivec2 p, float centre) {
    float a = horn_rise(p + ivec2(-1, -1), centre), b = horn_rise(p + ivec2(0, -1), centre);
    float c = horn_rise(p + ivec2(1, -1), centre), d = horn_rise(p + ivec2(-1, 0), centre);
    float f = horn_rise(p + ivec2(1, 0), centre), g = horn_rise(p + ivec2(-1, 1), centre);
    float h = horn_rise(p + ivec2(0, 1), centre), i = horn_rise(p + ivec2(1, 1), centre);
    bvec3 top = bvec3(present(at(p + ivec2(-1, -1))), present(at(p + ivec2(0, -1))), present(at(p + ivec2(1, -1))));
    bvec3 middle = bvec3(present(at(p + ivec2(-1, 0))), true, present(at(p + ivec2(1, 0))));
    bvec3 bottom = bvec3(present(at(p + ivec2(-1, 1))), present(at(p + ivec2(0, 1))), present(at(p + ivec2(1, 1))));
    float across = fs_horn_sum(fs_horn_line(vec3(a, b, c), top), fs_horn_line(vec3(d, 0.0, f), middle),
                               fs_horn_line(vec3(g, h, i), bottom));
    float down = fs_horn_sum(fs_horn_line(vec3(a, d, g), bvec3(top.x, middle.x, bottom.x)),
                             fs_horn_line(vec3(b, 0.0, h), bvec3(top.y, true, bottom.y)),
                             fs_horn_line(vec3(c, f, i), bvec3(top.z, middle.z, bottom.z)));
    return vec2(float(fs_right) * across, float(up) * down) / pixel_size;
}

// The same towards grid east and grid north, however the grid is turned.
vec2 fs_horn_on_map(ivec2 p, float centre) {
    return fs_turned ? clamp(horn(p, centre), -1e30, 1e30) * fs_to_picture : horn(p, centre);
}

// An eighth of the second differences along the row and the column. A missing neighbour takes the centre's value.
vec2 bends(ivec2 p, float centre) {
    return vec2(horn_rise(p - ivec2(1, 0), centre) + horn_rise(p + ivec2(1, 0), centre),
                horn_rise(p - ivec2(0, 1), centre) + horn_rise(p + ivec2(0, 1), centre));
}
