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

// The blur and the interpolation along one axis are one kernel. `bell` holds the gaussian at k + 1, k, k − 1 and k − 2.
struct Line { Mean mean; float total; vec4 weights, bell; int k; };

const int MORE = int(interpolation == interpolation_cubic);

// `v` is a value, and the share of it that is data.
void take(inout Line line, vec2 v, int far, float rate) {
    int k = line.k++ + MORE;
    float next = k <= far ? exp2(rate * float(k * k)) : 0.0;
    line.bell = MORE == 1 ? vec4(next, line.bell.xyz) : vec4(0.0, next, line.bell.y, 0.0);
    float weight = dot(line.weights, line.bell);
    add_to(line.mean, v.x, v.y * weight);
    line.total += weight;
}

// Much shrinking leaves too few pixels to fill a GPU, so eight reads at a time overlap in flight.
#define RESAMPLED(read, axis, along) vec2 t; \
    ivec2 q = locate(p, t); \
    vec4 weights = MORE == 1 ? b_spline(t.axis) : vec4(0.0, 1.0 - t.axis, t.axis, 0.0); \
    Line line = Line(mean_about(read(q).x), 0.0, weights, vec4(0.0), -reach.axis - MORE); \
    int end = reach.axis + 2 + MORE; \
    while (fs_branches && line.k + 8 <= end) { \
        ivec2 r = q + line.k * along; \
        vec2 v[8] = vec2[](read(r), read(r + along), read(r + 2 * along), read(r + 3 * along), \
                           read(r + 4 * along), read(r + 5 * along), read(r + 6 * along), read(r + 7 * along)); \
        for (int i = 0; i < 8; ++i) take(line, v[i], reach.axis, fall.axis); \
    } \
    while (line.k < end) { \
        vec2 v = read(q + line.k * along); \
        take(line, v, reach.axis, fall.axis); \
    }
#define PIXEL(q) vec2(at(q), 1.0)
#define COEFFICIENT(q) vec2(coefficients_at(q), 1.0)

// pass spline_columns: 0, reach[1] + 2
// result grid spline_columns: width, size[1], 1, 0, 0, 0, ratio[1], 0
vec2 spline_columns(ivec2 p) {
    RESAMPLED(COEFFICIENT, y, ivec2(0, 1))
    return vec2(any_mean_of(line.mean), line.mean.weight / line.total);
}

// pass columns: 0, reach[1] + 1
// result grid columns: width, size[1], 1, 0, 0, 0, ratio[1], 0
// replace columns: spline_columns if interpolation == 2
vec2 columns(ivec2 p) {
    RESAMPLED(PIXEL, y, ivec2(0, 1))
    return vec2(any_mean_of(line.mean), line.mean.weight / line.total);
}

#define COLUMN(q) columns_at(q)

float process(ivec2 p) {
    RESAMPLED(COLUMN, x, ivec2(1, 0))
    return mean_of(line.mean, line.total);
}
