// A separable gaussian of the input that leaves holes out. Declare `sigma` before including this, give the
// pass that calls blurred() the halo "0, reach", and call it only where the centre is valid.
//
// Both passes sum differences from the centre, so a large mean costs no precision and a constant stays
// exactly constant. The differences are halved so that they cannot overflow. `precise` makes every
// kernel round alike, since a slope taken of the result magnifies its last bit.

uniform int reach;     // = int(4 * sigma + 0.5)
uniform float curve[]; // = [exp(-0.5 * (k / max(sigma, 0.01)) ** 2) for k in range(-reach, reach + 1)]
uniform float area;    // = sum(curve)
uniform vec2 taps[];   // = [(k - reach, curve[k] / area) for k in range(2 * reach + 1)]

// The mean of the valid pixels along the row, and the weight that they hold.
// pass rows: reach, 0
vec2 rows(ivec2 p) {
    float centre = at(p);
    float pivot = valid(centre) ? 0.5 * centre : 0.0;
    precise float sum = 0.0, weight = 0.0;
    for (vec2 tap : taps) {
        float v = at(p + ivec2(int(tap.x), 0));
        sum = present(v) ? fma(tap.y, fma(0.5, v, -pivot), sum) : sum;
        weight = present(v) ? weight + tap.y : weight;
    }
    return weight > 0.0 ? vec2(pivot + sum / weight, weight) : vec2(0.0);
}

float blurred(ivec2 p, float centre) {
    precise float pivot = 0.5 * centre;
    precise float sum = 0.0, weight = 0.0;
    for (vec2 tap : taps) {
        vec2 row = rows_at(p + ivec2(0, int(tap.x)));
        sum = fma(tap.y * row.y, row.x - pivot, sum);
        weight += tap.y * row.y;
    }
    return 2.0 * (pivot + sum / weight);
}
