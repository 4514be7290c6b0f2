// Horn's gradient: rise over run towards the right and the top of the picture. It needs a halo of 1 and a
// valid centre. A missing neighbour takes the centre's value.

float horn_rise(ivec2 p, float centre) {
    float v = at(p);
    return valid(v) ? 0.125 * v - 0.125 * centre : 0.0;
}

vec2 horn(ivec2 p, float centre) {
    float a = horn_rise(p + ivec2(-1, -1), centre), b = horn_rise(p + ivec2(0, -1), centre);
    float c = horn_rise(p + ivec2(1, -1), centre), d = horn_rise(p + ivec2(-1, 0), centre);
    float f = horn_rise(p + ivec2(1, 0), centre), g = horn_rise(p + ivec2(-1, 1), centre);
    float h = horn_rise(p + ivec2(0, 1), centre), i = horn_rise(p + ivec2(1, 1), centre);
    vec2 rise = vec2((c + 2.0 * f + i) - (a + 2.0 * d + g), (g + 2.0 * h + i) - (a + 2.0 * b + c));
    return vec2(rise.x, float(up) * rise.y) / pixel_size;
}
