// Cubic spline interpolation, as in SciPy. The pass `coefficients` gives the numbers that cubic B-splines must
// weigh in order to pass through the input's pixels. A hole stays one, and its neighbours take their own value for it.
// pass row_coefficients: 12, 0
// pass coefficients: 0, 12
// edge: mirror

// The inverse of the B-spline's (1, 4, 1) / 6 is √3·(√3 − 2)^|k|, which has fallen to 6e-8 beyond 12.
#define PREFILTERED(read, along) float centre = read(p), sum = 0.0, weight = 1.7320508; \
    for (int k = 1; k <= 12; ++k) { \
        weight *= -0.26794919; \
        vec2 v = vec2(read(p - k * along), read(p + k * along)); \
        precise vec2 rise = 0.5 * v - 0.5 * centre; \
        sum += weight * ((valid(v.x) ? rise.x : 0.0) + (valid(v.y) ? rise.y : 0.0)); \
    } \
    return valid(centre) ? centre + 2.0 * sum : NO_DATA;

#define SPLINE_PIXEL(q) at(q)
#define SPLINE_ROW(q) row_coefficients_at(q)

float row_coefficients(ivec2 p) { PREFILTERED(SPLINE_PIXEL, ivec2(1, 0)) }
float coefficients(ivec2 p) { PREFILTERED(SPLINE_ROW, ivec2(0, 1)) }

// The weights of the pixels from one before to two after, for a place that lies t beyond a pixel.
vec4 b_spline(float t) {
    float s = 1.0 - t;
    return vec4(s * s * s, 4.0 - 3.0 * t * t * (1.0 + s), 4.0 - 3.0 * s * s * (1.0 + t), t * t * t) / 6.0;
}
