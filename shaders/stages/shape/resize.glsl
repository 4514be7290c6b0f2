// Enlarges or shrinks the image, over the same ground.
// Each side is rounded to whole pixels. Shrinking first blurs by σ = (1/scale − 1)/2, except with `nearest`, which
// only copies. `cubic` is a spline, and can overshoot. A pixel has no data where holes have more than half of its weight.
// Reference: skimage.transform.rescale, with clip=False.
// halo: reach[0] + 2, 0
// result grid: size[0], size[1], ratio[0], 0, 0, 0, 1, 0
// offset: keeps
uniform float scale = 0.5;     // min=0.001 max=64 slider=0.05,2 log "The new size, as a multiple of the old"
uniform int interpolation = 1; // choices=nearest,linear,cubic "How values between pixels are found"
uniform ivec2 size;            // = (max(1, round(width * scale)), max(1, round(height * scale)))
uniform vec2 ratio;            // = (width / size[0], height / size[1])
uniform ivec2 reach;           // = (max(0, int(2 * ratio[0] - 1.5)), max(0, int(2 * ratio[1] - 1.5)))
uniform vec2 fall;             // = (-2 / log(2) / max(ratio[0] - 1, 0.1) ** 2, -2 / log(2) / max(ratio[1] - 1, 0.1) ** 2)

#include <interpolation.glsl>
#include <splines.glsl>

// pass at_once: 1
// result grid at_once: size[0], size[1], ratio[0], 0, 0, 0, ratio[1], 0
// replace process: at_once if interpolation == 0 or (interpolation == 1 and reach == (0, 0))
float at_once(ivec2 p) {
    vec2 t;
    ivec2 q = locate(p, t);
    float nearest = at(q + ivec2(2.0 * t));
    if (interpolation == interpolation_nearest) return nearest;
    Mean mean = mean_about(nearest);
    add_linear(mean, q, t);
    return t == vec2(0.0) && ratio == vec2(1.0) ? nearest : mean_of(mean, 1.0);
}

// The blur and the interpolation along one axis are one kernel. `read` gives a value and the share of it that is data.
// `bell` holds the gaussian at k + 1, k, k − 1 and k − 2.
#define RESAMPLED(read, axis, along) vec2 t; \
    ivec2 q = locate(p, t); \
    const int more = int(interpolation == interpolation_cubic); \
    vec4 weights = more == 1 ? b_spline(t.axis) : vec4(0.0, 1.0 - t.axis, t.axis, 0.0), bell = vec4(0.0); \
    Mean mean = mean_about(read(q).x); \
    float total = 0.0; \
    for (int k = -reach.axis - more; k <= reach.axis + 1 + more; ++k) { \
        float next = k + more <= reach.axis ? exp2(fall.axis * float((k + more) * (k + more))) : 0.0; \
        bell = more == 1 ? vec4(next, bell.xyz) : vec4(0.0, next, bell.y, 0.0); \
        vec2 v = read(q + k * along); \
        add_to(mean, v.x, v.y * dot(weights, bell)); \
        total += dot(weights, bell); \
    }
#define PIXEL(q) vec2(at(q), 1.0)
#define COEFFICIENT(q) vec2(coefficients_at(q), 1.0)

// pass spline_columns: 0, reach[1] + 2
// result grid spline_columns: width, size[1], 1, 0, 0, 0, ratio[1], 0
vec2 spline_columns(ivec2 p) {
    RESAMPLED(COEFFICIENT, y, ivec2(0, 1))
    return vec2(any_mean_of(mean), mean.weight / total);
}

// pass columns: 0, reach[1] + 1
// result grid columns: width, size[1], 1, 0, 0, 0, ratio[1], 0
// replace columns: spline_columns if interpolation == 2
vec2 columns(ivec2 p) {
    RESAMPLED(PIXEL, y, ivec2(0, 1))
    return vec2(any_mean_of(mean), mean.weight / total);
}

#define COLUMN(q) columns_at(q)

float process(ivec2 p) {
    RESAMPLED(COLUMN, x, ivec2(1, 0))
    return mean_of(mean, total);
}
