// A separable gaussian of the input that leaves holes out. Declare `sigma` before including this, give the
// pass that calls blurred() the halo "0, reach", and use it only where the centre is valid.
//
// Both passes sum differences from a pivot, so a large mean costs no precision and a constant stays exactly
// constant. The pivot is the median of the window's middle and ends, which a star or a hot pixel cannot
// drag away. The differences are quartered so that they cannot overflow. `precise` makes every kernel round
// alike, since a slope taken of the result magnifies its last bit.

uniform int reach;     // = int(4 * sigma + 0.5)
uniform float curve[]; // = [exp(-0.5 * (k / max(sigma, 0.01)) ** 2) for k in range(-reach, reach + 1)]
uniform float area;    // = sum(curve)
uniform vec2 taps[];   // = [(k - reach, curve[k] / area) for k in range(2 * reach + 1)]
// Along a row, the taps on both sides are taken together, from the outside in. The centre pairs with itself.
uniform vec2 pairs[];  // = [(reach - k, curve[k] / area / (1 + (k == reach))) for k in range(reach + 1)]

#include <either.glsl>

float blur_median(float a, float b, float c) { return max(min(a, b), min(max(a, b), c)); }

float blur_filled(float v, float filler) { return either(present(v), v, filler); }

// A quarter of the mean of the valid pixels along the row, and the weight that they hold: exactly 1 if all are.
// pass rows: reach, 0
vec2 rows(ivec2 p) {
    float left = at(p - ivec2(reach, 0)), own = at(p), right = at(p + ivec2(reach, 0));
    float centre = blur_filled(own, blur_filled(left, blur_filled(right, 0.0)));
    precise float pivot = 0.25 * blur_median(blur_filled(left, centre), centre, blur_filled(right, centre));
    precise float sum = 0.0, weight = 0.0;
    int whole = 1;
    for (vec2 tap : pairs) {
        float a = at(p - ivec2(int(tap.x), 0)), b = at(p + ivec2(int(tap.x), 0));
        precise float count = either(present(a), 1.0, 0.0) + either(present(b), 1.0, 0.0);
        sum = fma(tap.y, fma(0.25, blur_filled(b, 0.0), fma(0.25, blur_filled(a, 0.0), -count * pivot)), sum);
        weight = fma(tap.y, count, weight);
        whole &= int(present(a)) & int(present(b));
    }
    precise float mean = pivot + either(whole == 1, sum, sum / weight);
    return vec2(either(floatBitsToInt(weight) > 0, mean, 0.0), either(whole == 1, 1.0, weight));
}

// The weight of a row. Only where the kernel knows that there are no holes is NO_DATA present.
float blur_weight(vec2 row) { return either(present(NO_DATA), 1.0, row.y); }

float blur_row(vec2 row, float filler) { return either(floatBitsToInt(blur_weight(row)) > 0, row.x, filler); }

float blurred(ivec2 p) {
    float own = rows_at(p).x;
    precise float pivot = blur_median(blur_row(rows_at(p - ivec2(0, reach)), own), own,
                                      blur_row(rows_at(p + ivec2(0, reach)), own));
    precise float sum = 0.0, weight = 0.0;
    for (vec2 tap : taps) {
        vec2 row = rows_at(p + ivec2(0, int(tap.x)));
        precise float share = tap.y * blur_weight(row);
        sum = fma(share, row.x - pivot, sum);
        weight += share;
    }
    // A weight that is 1 but for rounding divides nothing: a compiler's own quotient can differ from the device's.
    precise float mean = 4.0 * (pivot + either(floatBitsToInt(weight) >= 0x3f7ffff8, sum, sum / weight));
    return mean;
}
