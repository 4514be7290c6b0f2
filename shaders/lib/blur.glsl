// A separable gaussian of the input that leaves holes out. Declare `sigma` before including this, give the
// pass that calls blurred() the halo "0, reach", and call it only where the centre is valid.
//
// Both passes sum differences from a pivot, so a large mean costs no precision and a constant stays exactly
// constant. The pivot is the median of the window's middle and ends, which a star or a hot pixel cannot
// drag away. The differences are halved so that they cannot overflow. `precise` makes every kernel round
// alike, since a slope taken of the result magnifies its last bit.

uniform int reach;     // = int(4 * sigma + 0.5)
uniform float curve[]; // = [exp(-0.5 * (k / max(sigma, 0.01)) ** 2) for k in range(-reach, reach + 1)]
uniform float area;    // = sum(curve)
uniform vec2 taps[];   // = [(k - reach, curve[k] / area) for k in range(2 * reach + 1)]

float blur_median(float a, float b, float c) { return max(min(a, b), min(max(a, b), c)); }

// Half the mean of the valid pixels along the row, and the weight that they hold.
// pass rows: reach, 0
vec2 rows(ivec2 p) {
    float left = at(p - ivec2(reach, 0)), centre = at(p), right = at(p + ivec2(reach, 0));
    centre = present(centre) ? centre : present(left) ? left : present(right) ? right : 0.0;
    precise float pivot = 0.5 * blur_median(present(left) ? left : centre, centre, present(right) ? right : centre);
    precise float sum = 0.0, weight = 0.0;
    for (vec2 tap : taps) {
        float v = at(p + ivec2(int(tap.x), 0));
        sum = present(v) ? fma(tap.y, fma(0.5, v, -pivot), sum) : sum;
        weight = present(v) ? weight + tap.y : weight;
    }
    return weight > 0.0 ? vec2(pivot + sum / weight, weight) : vec2(0.0);
}

float blurred(ivec2 p) {
    // Where the kernel knows that there are no holes, every row has the same weight, which is a constant.
    precise float full = 0.0;
    if (present(NO_DATA)) for (vec2 tap : taps) { full += tap.y; }
    vec2 above = rows_at(p - ivec2(0, reach)), own = rows_at(p), below = rows_at(p + ivec2(0, reach));
    precise float pivot = blur_median(full > 0.0 || above.y > 0.0 ? above.x : own.x, own.x,
                                      full > 0.0 || below.y > 0.0 ? below.x : own.x);
    precise float sum = 0.0, weight = 0.0;
    for (vec2 tap : taps) {
        vec2 row = rows_at(p + ivec2(0, int(tap.x)));
        precise float share = tap.y * (present(NO_DATA) ? full : row.y);
        sum = fma(share, row.x - pivot, sum);
        weight += share;
    }
    return 2.0 * (pivot + sum / weight);
}
