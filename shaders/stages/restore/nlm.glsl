// Non-local means: removes noise by averaging pixels whose surroundings look alike.
// Each pixel of the search square has the weight exp(−max(d² − 2·sigma², 0)/h²), where d² is the mean squared
// difference between its patch and the centre's, over the pairs in which both are valid.
// Reference: NumPy in float64. scikit-image's fast mode is an approximation of it.
// offset: keeps
uniform int patch_size = 5;     // min=1 max=9 odd unit=px "The side of the patches that are compared"
uniform int patch_distance = 5; // min=1 max=11 unit=px "How far to search: 5 is a square of 11"
uniform float h = 1.0;          // min=0 log unit=delta auto=0.05*(p98-p2) "Strength: about the noise's deviation"
uniform float sigma = 0.0;      // min=0 unit=delta "The noise's deviation, where it is known"
uniform int arm;                // = patch_size // 2
uniform float width;            // = min(max(h, sigma * 2 ** -23, 1e-37), 1e38)
uniform float gain;             // = 2 ** -round(log2(min(max(width, sigma), 1e37)))
uniform float falloff;          // = 1 / (log(2) * (width * gain / 4096) ** 2)
uniform float allowance;        // = 2 * (sigma / width) ** 2 / log(2)
uniform int span;               // = max(2, arm + arm % 2)
uniform vec2 reaches;           // = (arm > 0, arm > 1)
uniform int fourths[];          // = range(4)

#include <either.glsl>
#include <squares.glsl>

// In units of about 4096 times h or sigma, so that a difference of 1 leaves no weight. Powers of two change no
// digits. A hole becomes a number far above all others, which plain arithmetic can leave out.
// pass scaled: 0
float scaled(ivec2 p) {
    precise float v = at(p), less = v * gain * (1.0 / 4096.0);
    return valid(v) ? clamp(less, -1e30, 1e30) : 1e35;
}

// 1 for each pair without a hole, and otherwise 0.
mat4 known(mat4 a, mat4 b) {
    for (ivec2 k : places) { a[k.y][k.x] = clamp(fma(a[k.y][k.x] + b[k.y][k.x], -1e-34, 2.0), 0.0, 1.0); }
    return a;
}

mat4 squared(mat4 a, mat4 b) {
    mat4 apart = a - b;
    for (int k : fourths) { apart[k] = clamp(apart[k] * apart[k], 0.0, 1.0); }
    return apart;
}

bool near_holes;

// Whether the held squares from `low` to `high` have any.
bool has_holes(ivec2 low, ivec2 high) {
    float sum = 0.0;
    for (int y = low.y; y < high.y + 4; y += 4) {
        for (int x = low.x; x < high.x + 4; x += 4) sum += total(square(scaled_at_held(min(ivec2(x, y), high))));
    }
    return sum > 1e34;
}

// The patches of a run overlap, so each difference is taken once for all of them.

// 1 where a pixel of the square at this offset lies in the patch of a pixel of the run.
mat4 in_patch(int offset) {
    vec4 d = float(offset) + vec4(-3.0, -2.0, -1.0, 0.0);
    return banded(clamp(float(arm + 1) - abs(d), 0.0, 1.0), clamp(float(arm + 1) - abs(d + 3.0), 0.0, 1.0));
}

// For the run's patches and those `away` from them: the sums of the squared differences, and near holes the
// numbers of pairs.
mat4 compared(ivec2 p, ivec2 away, inout mat4 pairs) {
    mat4 sums = mat4(0.0);
    ivec2 d = ivec2(-span);
    do {
        mat4 rows = mat4(0.0), down = transpose(in_patch(d.y));
        d.x = -span;
        do {
            mat4 own = square(scaled_at_run(p + d)), theirs = square(scaled_at_held(away + d));
            mat4 squares = squared(own, theirs), across = in_patch(d.x);
            if (near_holes) {
                mat4 counted = known(own, theirs);
                squares = matrixCompMult(squares, counted);
                pairs = multiplied(multiplied(across, counted, mat4(0.0)), down, pairs);
            }
            rows = multiplied(across, squares, rows);
        } while ((d.x += 4) <= span);
        sums = multiplied(rows, down, sums);
    } while ((d.y += 4) <= span);
    return sums;
}

// The sums over small patches along four lines, of which a and b are the halves.
mat4 summed(mat4 a, mat4 b) {
    vec4 v[8] = vec4[8](a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]);
    for (int k : fourths) { a[k] = fma(reaches.yyyy, v[k] + v[k + 4], fma(reaches.xxxx, v[k + 1] + v[k + 3], v[k + 2])); }
    return transpose(a);
}

// The squared differences of the square at d, transposed. `counts` has the pairs of each row of the run, as
// digits in base 32.
mat4 quarter(mat4 own, ivec2 away, ivec2 d, inout vec4 counts) {
    mat4 theirs = square(scaled_at_held(away + d)), squares = squared(own, theirs);
    if (near_holes) {
        mat4 counted = known(own, theirs);
        squares = matrixCompMult(squares, counted);
        counts += in_patch(d.y) * (vec4(1.0, 32.0, 1024.0, 32768.0) * in_patch(d.x) * counted);
    }
    return transpose(squares);
}

float[16] denoised(ivec2 p, bool small) {
    // A small patch's own pixels stay in registers. The run's lie in the middle of them.
    mat4 centre, sum = mat4(0.0), weights = sum, own[4] = mat4[4](sum, sum, sum, sum);
    int count = 0;
    bool own_holes = false;
    do {
        ivec2 d = 4 * ivec2(count % (span / 2 + 1), count / (span / 2 + 1)) - span;
        own = mat4[4](own[1], own[2], own[3], square(scaled_at_run(p + d)));
        own_holes = own_holes || total(own[3]) > 1e34;
        if (!small && d == ivec2(0)) centre = own[3];
    } while (++count < (small ? 4 : 9));
    if (small) for (ivec2 k : places) { centre[k.y][k.x] = own[k.y / 2 * 2 + k.x / 2][k.y + 2 & 3][k.x + 2 & 3]; }
    float rate = falloff / float(patch_size * patch_size);
    ivec2 low = ivec2(-patch_distance);
    do {
        scaled_at_hold(low - span, 10 + 2 * span, NO_DATA);
        ivec2 high = min(low + 10, patch_distance), away = low;
        near_holes = !fs_branches || own_holes || has_holes(low - span, high + span);
        do {
            mat4 pairs = mat4(0.0), squares, shares;
            vec4 counts = vec4(0.0);
#define QUARTER(k) quarter(own[k], away, 4 * ivec2(k % 2, k / 2) - 2, counts)
            if (small) squares = transpose(summed(summed(QUARTER(0), QUARTER(1)), summed(QUARTER(2), QUARTER(3))));
            else squares = compared(p, away, pairs);
            mat4 theirs = square(scaled_at_held(away));
            for (ivec2 k : places) { shares[k.y][k.x] = fma(-squares[k.y][k.x], rate, allowance); }
            if (near_holes) {
                mat4 counted = known(centre, theirs);
                for (ivec2 k : places) {
                    float n = small ? float(int(counts[k.y]) >> 5 * k.x & 31) : pairs[k.y][k.x];
                    float share = fma(-squares[k.y][k.x], falloff / max(n, 1.0), allowance);
                    shares[k.y][k.x] = min(share, fma(counted[k.y][k.x], 1e3, -1e3));
                }
            }
            for (ivec2 k : places) {
                float weight = exp2(min(shares[k.y][k.x], 0.0));
                sum[k.y][k.x] = fma(weight, theirs[k.y][k.x] - centre[k.y][k.x], sum[k.y][k.x]);
                weights[k.y][k.x] += weight;
            }
            away = away.x < high.x ? away + ivec2(1, 0) : ivec2(low.x, away.y + 1);
        } while (away.y <= high.y);
        low = high.x < patch_distance ? ivec2(high.x + 1, low.y) : ivec2(-patch_distance, high.y + 1);
    } while (low.y <= patch_distance);
    float result[16] = at_run(p);
    for (ivec2 k : places) {
        precise float v = result[4 * k.y + k.x], moved = sum[k.y][k.x] / weights[k.y][k.x] * 4096.0 / gain;
        result[4 * k.y + k.x] = either(valid(v), v + moved, v);
    }
    return result;
}

// pass small: 2 + patch_distance
// run small: 4, 4, 14
float[16] small_run(ivec2 p) { return denoised(p, true); }

// halo: 4 + patch_distance
// run process: 4, 4, 18
// replace process: small if arm <= 2
float[16] process_run(ivec2 p) { return denoised(p, false); }
