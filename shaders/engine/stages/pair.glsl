// Brings an input onto another grid. Where its pixels are much finer, it takes their mean.
// result grid: columns, rows, a, b, c, d, e, f
// halo: 1
// edge: nearest
// offset: keeps
uniform int columns = 1;
uniform int rows = 1;
uniform float a = 1.0;
uniform float b = 0.0;
uniform float c = 0.0;
uniform float d = 0.0;
uniform float e = 1.0;
uniform float f = 0.0;
uniform ivec2 size;    // = (width, height)
uniform ivec2 samples; // = (min(64, max(1, round(hypot(a, d)))), min(64, max(1, round(hypot(b, e)))))

#include <interpolation.glsl>

float process(ivec2 p) {
    vec2 fraction;
    ivec2 q = locate(p, fraction), nearest = q + ivec2(2.0 * fraction);
    if (any(greaterThanEqual(uvec2(nearest), uvec2(size)))) return NO_DATA;
    if (fraction == vec2(0.0) && samples == ivec2(1)) return at(q);
    Mean mean = mean_about(at(nearest));
    for (int i = 0; i < samples.x * samples.y; ++i) {
        vec2 within = (vec2(i % samples.x, i / samples.x) + 0.5) / vec2(samples) - 0.5;
        vec2 place = fraction + mat2(a, d, b, e) * within;
        add_linear(mean, q + ivec2(floor(place)), fract(place));
    }
    return mean_of(mean, float(samples.x * samples.y));
}
