// The input between its pixels. A whole `q` is a pixel's centre, as for at(). A pixel that has no weight is
// not read; if one that has is not valid, the result is no data.

// Reads up to ceil(|q - p|) from p.
float bilinear(vec2 q) {
    ivec2 corner = ivec2(floor(q));
    vec2 t = q - floor(q);
    ivec2 beyond = ivec2(greaterThan(t, vec2(0.0)));
    float a = at(corner), b = at(corner + ivec2(beyond.x, 0));
    float c = at(corner + ivec2(0, beyond.y)), d = at(corner + beyond);
    bool whole = valid(a) && valid(b) && valid(c) && valid(d);
    return whole ? mix(mix(a, b, t.x), mix(c, d, t.x), t.y) : NO_DATA;
}

vec4 catmull_rom(float t) {
    return 0.5 * vec4(t * ((2.0 - t) * t - 1.0), t * t * (3.0 * t - 5.0) + 2.0,
                      t * ((4.0 - 3.0 * t) * t + 1.0), t * t * (t - 1.0));
}

// Catmull-Rom: it passes through the pixels, and is exact for quadratics. Reads one pixel further than bilinear.
float bicubic(vec2 q) {
    ivec2 corner = ivec2(floor(q));
    vec2 t = q - floor(q);
    ivec2 beyond = ivec2(greaterThan(t, vec2(0.0)));
    vec4 across = catmull_rom(t.x), down = catmull_rom(t.y);
    float sum = 0.0;
    bool whole = true;
    for (int row = 0; row < 4; ++row) {
        for (int column = 0; column < 4; ++column) {
            float v = at(corner + beyond * ivec2(column - 1, row - 1));
            whole = whole && valid(v);
            sum += across[column] * down[row] * v;
        }
    }
    return whole ? sum : NO_DATA;
}
