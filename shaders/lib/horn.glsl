// Differences over a 3×3 window. They need a halo of 1 and a valid centre. A missing neighbour takes the
// centre's value.

#include <either.glsl>

// An eighth of the rise from the centre, so that sums cannot overflow.
float horn_rise(ivec2 p, float centre) {
    float v = at(p);
    precise float rise = 0.125 * v - 0.125 * centre;
    return either(present(v), rise, 0.0);
}

// Horn's gradient: rise over run towards the right and the top of the picture.
vec2 horn(ivec2 p, float centre) {
    float a = horn_rise(p + ivec2(-1, -1), centre), b = horn_rise(p + ivec2(0, -1), centre);
    float c = horn_rise(p + ivec2(1, -1), centre), d = horn_rise(p + ivec2(-1, 0), centre);
    float f = horn_rise(p + ivec2(1, 0), centre), g = horn_rise(p + ivec2(-1, 1), centre);
    float h = horn_rise(p + ivec2(0, 1), centre), i = horn_rise(p + ivec2(1, 1), centre);
    vec2 rise = vec2((c + 2.0 * f + i) - (a + 2.0 * d + g), (g + 2.0 * h + i) - (a + 2.0 * b + c));
    return vec2(rise.x, float(up) * rise.y) / pixel_size;
}

// An eighth of the second differences along the row and the column.
vec2 bends(ivec2 p, float centre) {
    return vec2(horn_rise(p - ivec2(1, 0), centre) + horn_rise(p + ivec2(1, 0), centre),
                horn_rise(p - ivec2(0, 1), centre) + horn_rise(p + ivec2(0, 1), centre));
}
