// A gaussian, cut at 4σ, that leaves holes out, for passes in runs of 16. Declare `sigma` before including this.
// `read`, `hold` and `held` are such as at_run, at_hold and at_held.
// A result means nothing where the centre is not valid.
//
//     pass                         its run   its halo   its body
//     where `narrow`               4, 4, 8   span       float blurred[16]; BLUR_SQUARE(blurred, hold, held)
//     otherwise, first             16, 1     span, 0    vec2 rows[16]; BLUR_ROWS(rows, read, p)
//     and then, reading the first  1, 16     0, span    float blurred[16]; BLUR_COLUMNS(blurred, read, p)

uniform int run_length; // = 16
uniform int reach;      // = int(4 * sigma + 0.5)
uniform int narrow;     // = reach <= 4
uniform int span;       // = 4 if narrow else reach + -reach % 8

const bool SWEEPS_REMAINDERS = false;

#include <squares.glsl>
#include <sweep.glsl>

void take(inout Sweep s, vec2 rows[16]) {
    vec3 items[16];
    for (int i : lanes) { items[i] = vec3(rows[i].x, 0.0, rows[i].y); }
    take(s, items);
}

void conclude(Sweep s, out vec2 rows[16]) {
    vec3 items[16] = swept(s);
    for (int j : lanes) { rows[j] = items[j].xz; }
}

void conclude(Sweep s, out float blurred[16]) {
    vec3 items[16] = swept(s);
    for (int j : lanes) { blurred[j] = items[j].x; }
}

// Each leaves its Sweep as `line`.
#define BLUR_ALONG(result, read, p, along) Sweep line = sweep(sigma, reach, false); \
    do { take(line, read(p + line.next * along)); } while (line.next < line.end); \
    conclude(line, result);
#define BLUR_ROWS(result, read, p) BLUR_ALONG(result, read, p, ivec2(1, 0))
#define BLUR_COLUMNS(result, read, p) BLUR_ALONG(result, read, p, ivec2(0, 1))

// A narrow blur is bound by memory, so it takes both directions at once, over the 3×3 squares around its run.
uniform vec4 bell;    // = (exp(-0.5 / max(sigma, 0.01) ** 2) * (reach > 0), exp(-2 / max(sigma, 0.01) ** 2) * (reach > 1),
                      //    exp(-4.5 / max(sigma, 0.01) ** 2) * (reach > 2), exp(-8 / max(sigma, 0.01) ** 2) * (reach > 3))
uniform float middle; // = 1 / (1 + 2 * sum(bell))
uniform vec4 sides;   // = (bell[0] * middle, bell[1] * middle, bell[2] * middle, bell[3] * middle)
uniform int fourths[]; // = range(4)

// Filters four lines at once, of which a, b and c are the three quarters. It gives the middle one.
mat4 filtered(mat4 a, mat4 b, mat4 c) {
    vec4 v[12] = vec4[12](a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3], c[0], c[1], c[2], c[3]);
    for (int k : fourths) {
        b[k] = sides.w * (v[k] + v[k + 8]);
        b[k] = fma(vec4(sides.z), v[k + 1] + v[k + 7], b[k]);
        b[k] = fma(vec4(sides.y), v[k + 2] + v[k + 6], b[k]);
        b[k] = fma(vec4(sides.x), v[k + 3] + v[k + 5], b[k]);
        b[k] = fma(vec4(middle), v[k + 4], b[k]);
    }
    return b;
}

float fs_blur_met; // not valid once `differences` has met a hole, where arithmetic may lose one

// An eighth of each value's difference from the pivot, so that two cannot overflow, and transposed. With `careful`,
// a hole gives 0.
mat4 differences(float values[16], float pivot, bool careful) {
    precise mat4 m;
    for (ivec2 k : places) {
        float v = values[4 * k.y + k.x];
        if (!fs_keeps_nan && !careful) fs_blur_met = fs_spoilt(fs_blur_met, v);
        m[k.x][k.y] = either(valid(v) || !careful, fma(v, 0.125, -pivot), 0.0);
    }
    return m;
}

mat4 shares(float values[16]) {
    mat4 m;
    for (ivec2 k : places) { m[k.x][k.y] = either(valid(values[4 * k.y + k.x]), 1.0, 0.0); }
    return m;
}

mat4 across(float a[16], float b[16], float c[16], float pivot, bool careful) {
    return transpose(filtered(differences(a, pivot, careful), differences(b, pivot, careful),
                              differences(c, pivot, careful)));
}

#define BLUR_ACROSS(held, y) across(held(ivec2(-4, y)), held(ivec2(0, y)), held(ivec2(4, y)), pivot, false)

// A hole spoils the quick sums. They are then taken with care, and so are the weights.
#define BLUR_SQUARE(result, hold, held) { \
    hold(ivec2(-4), 8, NO_DATA); \
    fs_blur_met = 0.0; \
    float own[16] = held(ivec2(0)), pivot = 0.125 * nearest_to_zero(own); \
    mat4 sums = fs_branches ? filtered(BLUR_ACROSS(held, -4), BLUR_ACROSS(held, 0), BLUR_ACROSS(held, 4)) : mat4(NO_DATA); \
    if (!fs_branches || !valid(fs_blur_met) || !valid(total(sums))) { \
        mat4 rows[3] = mat4[3](sums, sums, sums), weights[3] = rows; \
        int y = -4; \
        do { \
            float a[16] = held(ivec2(-4, y)), b[16] = held(ivec2(0, y)), c[16] = held(ivec2(4, y)); \
            rows = mat4[3](rows[1], rows[2], across(a, b, c, pivot, true)); \
            weights = mat4[3](weights[1], weights[2], transpose(filtered(shares(a), shares(b), shares(c)))); \
        } while ((y += 4) <= 4); \
        sums = filtered(rows[0], rows[1], rows[2]) / filtered(weights[0], weights[1], weights[2]); \
    } \
    conclude(sums, pivot, own, result); }

void conclude(mat4 sums, float pivot, float own[16], out float blurred[16]) {
    for (ivec2 k : places) {
        precise float mean = 8.0 * (pivot + sums[k.y][k.x]);
        blurred[4 * k.y + k.x] = either(reach > 0, mean, own[4 * k.y + k.x]);
    }
}
