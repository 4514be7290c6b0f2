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
uniform float gain;             // = 2 ** -round(log2(min(max(h, 1e-37), 1e37)))
uniform float falloff;          // = 1 / (log(2) * (max(h, 1e-37) * gain) ** 2)
uniform float allowance;        // = min(2 * (sigma * gain) ** 2 * falloff, 1e30)
uniform int span;               // = max(2, arm + arm % 2)
uniform vec2 reaches;           // = (arm > 0, arm > 1)
uniform int fourths[];          // = range(4)

#include <either.glsl>
#include <squares.glsl>

// In units near h, so that squares stay in range. A power of two changes no digits.
// pass scaled: 0
float scaled(ivec2 p) {
    float v = at(p);
    return valid(v) ? clamp(v * gain, -1e35, 1e35) : NO_DATA;
}

bool near_holes; // where arithmetic may lose a hole, these are looked for beforehand

mat4 less(mat4 a, mat4 b) {
    mat4 apart = a - b;
    for (ivec2 k : places) { apart[k.y][k.x] = fs_holed(apart[k.y][k.x], missing(a[k.y][k.x]) || missing(b[k.y][k.x])); }
    return apart;
}

bool has_holes(ivec2 p, int reach) {
    float met = 0.0;
    for (int y = -reach; y < reach + 4; y += 4) {
        for (int x = -reach; x < reach + 4; x += 4) {
            float values[16] = scaled_at_run(p + min(ivec2(x, y), reach));
            for (ivec2 k : places) { met = fs_spoilt(met, values[4 * k.y + k.x]); }
        }
    }
    return !valid(met);
}

// The patches of a run overlap, so each difference is taken once for all of them.

// 1 where a pixel of the square at this offset lies in the patch of a pixel of the run.
mat4 in_patch(int offset) {
    vec4 d = float(offset) + vec4(-3.0, -2.0, -1.0, 0.0);
    return banded(clamp(float(arm + 1) - abs(d), 0.0, 1.0), clamp(float(arm + 1) - abs(d + 3.0), 0.0, 1.0));
}

// For the run's patches and those `away` from them: the sums of the squared differences, which are bounded, and
// how many pairs a hole leaves out.
void compare(ivec2 p, ivec2 away, out mat4 sums, out mat4 lost) {
    sums = lost = mat4(0.0);
    ivec2 d = ivec2(-span);
    do {
        mat4 rows = mat4(0.0), down = transpose(in_patch(d.y));
        d.x = -span;
        do {
            mat4 own = square(scaled_at_run(p + d)), theirs = square(scaled_at_held(away + d)), apart = own - theirs;
            mat4 squares = matrixCompMult(apart, apart), across = in_patch(d.x);
            if (floatBitsToUint(total(squares)) > floatBitsToUint(1e36) || !fs_branches || near_holes) {
                if (!fs_keeps_nan) apart = less(own, theirs);
                mat4 holes;
                for (ivec2 k : places) {
                    holes[k.y][k.x] = either(valid(apart[k.y][k.x]), 0.0, 1.0);
                    squares[k.y][k.x] = either(valid(apart[k.y][k.x]), min(squares[k.y][k.x], 1e36), 0.0);
                }
                lost = multiplied(multiplied(across, holes, mat4(0.0)), down, lost);
            }
            rows = multiplied(across, squares, rows);
        } while ((d.x += 4) <= span);
        sums = multiplied(rows, down, sums);
    } while ((d.y += 4) <= span);
}

// The sums over small patches along four lines, of which a and b are the halves.
mat4 summed(mat4 a, mat4 b) {
    vec4 v[8] = vec4[8](a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]);
    for (int k : fourths) { a[k] = fma(reaches.yyyy, v[k] + v[k + 4], fma(reaches.xxxx, v[k + 1] + v[k + 3], v[k + 2])); }
    return transpose(a);
}

// A quicker way for small patches, whose own pixels stay in registers. `term` takes two squares of pixels.
#define TERMS(term, k) term(own[k], square(scaled_at_held(away + 4 * ivec2(k % 2, k / 2) - 2)))
#define OVER_PATCHES(term) transpose(summed(summed(TERMS(term, 0), TERMS(term, 1)), summed(TERMS(term, 2), TERMS(term, 3))))

mat4 squared(mat4 a, mat4 b) {
    mat4 apart = transpose(a - b);
    return matrixCompMult(apart, apart);
}

bool counting; // the pairs that have a hole, and not the squares of the others

mat4 with_care(mat4 a, mat4 b) {
    mat4 apart = transpose(less(a, b));
    float most = counting ? 0.0 : 1e36, filler = counting ? 1.0 : 0.0;
    for (ivec2 k : places) {
        float v = apart[k.y][k.x];
        apart[k.y][k.x] = either(valid(v), min(v * v, most), filler);
    }
    return apart;
}

float[16] denoised(ivec2 p, bool small) {
    mat4 centre, sum = mat4(0.0), weights = sum, own[4] = mat4[4](sum, sum, sum, sum);
    int count = 0;
    do {
        own = mat4[4](own[1], own[2], own[3], square(scaled_at_run(p + 4 * ivec2(count & 1, count >> 1) - 2)));
    } while (++count < 4);
    for (ivec2 k : places) { centre[k.y][k.x] = own[k.y / 2 * 2 + k.x / 2][k.y + 2 & 3][k.x + 2 & 3]; }
    float area = float(patch_size * patch_size);
    ivec2 low = ivec2(-patch_distance);
    near_holes = !fs_keeps_nan && fs_branches && has_holes(p, span + patch_distance);
    do {
        scaled_at_hold(low - span, 10 + 2 * span, NO_DATA);
        ivec2 high = min(low + 10, patch_distance), away = low;
        do {
            mat4 lost = mat4(0.0), squares = small && fs_branches && !near_holes ? OVER_PATCHES(squared) : mat4(INFINITY);
            mat4 apart, shares;
            if (floatBitsToUint(total(squares)) < floatBitsToUint(1e36)) {
                apart = square(scaled_at_held(away)) - centre;
                for (ivec2 k : places) { shares[k.y][k.x] = fma(-squares[k.y][k.x], falloff / area, allowance); }
            } else {
                counting = false;
                if (small) do {
                    squares = lost;
                    lost = OVER_PATCHES(with_care);
                    counting = !counting;
                } while (counting);
                else compare(p, away, squares, lost);
                apart = less(square(scaled_at_held(away)), centre);
                for (ivec2 k : places) {
                    bool known = valid(apart[k.y][k.x]);
                    shares[k.y][k.x] = either(known, allowance - squares[k.y][k.x] * (falloff / (area - lost[k.y][k.x])), -1e3);
                    apart[k.y][k.x] = either(known, apart[k.y][k.x], 0.0);
                }
            }
            for (ivec2 k : places) {
                float weight = exp2(min(shares[k.y][k.x], 0.0));
                sum[k.y][k.x] = fma(weight, apart[k.y][k.x], sum[k.y][k.x]);
                weights[k.y][k.x] += weight;
            }
            away = away.x < high.x ? away + ivec2(1, 0) : ivec2(low.x, away.y + 1);
        } while (away.y <= high.y);
        low = high.x < patch_distance ? ivec2(high.x + 1, low.y) : ivec2(-patch_distance, high.y + 1);
    } while (low.y <= patch_distance);
    float result[16] = at_run(p);
    for (ivec2 k : places) {
        float v = result[4 * k.y + k.x];
        result[4 * k.y + k.x] = either(valid(v), v + sum[k.y][k.x] / weights[k.y][k.x] / gain, v);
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
