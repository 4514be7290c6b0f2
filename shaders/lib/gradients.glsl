// Derivatives of the input, per column and per row. Divide by pixel_size for ground units. Each needs a halo
// of 1. A neighbour that is not valid takes the centre's value, and such a centre gives no data.

#include <nodata.glsl>

float rise_to(ivec2 q, float centre) { return or_else(at(q), centre) - centre; }

vec2 central_gradient(ivec2 p) {
    float v = at(p);
    vec2 rise = vec2(rise_to(p + ivec2(1, 0), v) - rise_to(p - ivec2(1, 0), v),
                     rise_to(p + ivec2(0, 1), v) - rise_to(p - ivec2(0, 1), v));
    return valid(v) ? 0.5 * rise : vec2(NO_DATA);
}

// Smoothed across each derivative with the weights 1, 2, 1.
vec2 sobel_gradient(ivec2 p) {
    float v = at(p);
    float falling = rise_to(p + ivec2(1, 1), v) - rise_to(p - ivec2(1, 1), v);
    float rising = rise_to(p + ivec2(1, -1), v) - rise_to(p - ivec2(1, -1), v);
    return valid(v) ? 0.5 * central_gradient(p) + 0.125 * vec2(falling + rising, falling - rising) : vec2(NO_DATA);
}

// The five-point Laplacian.
float laplace(ivec2 p) {
    float v = at(p);
    float sum = rise_to(p + ivec2(1, 0), v) + rise_to(p - ivec2(1, 0), v)
              + rise_to(p + ivec2(0, 1), v) + rise_to(p - ivec2(0, 1), v);
    return valid(v) ? sum : NO_DATA;
}
