// First derivatives of a gaussian. Declare `spread`, its standard deviation, and `reach` before including this,
// and give the pass that calls derivatives() the halo "0, reach".
//
// In each pass a missing neighbour takes the centre's value. Both sum halved differences from the centre, so a
// large mean costs no digits and nothing overflows.

uniform float curve[]; // = [exp(-0.5 * (k / spread) ** 2) for k in range(-reach, reach + 1)]
uniform float area;    // = sum(curve)
uniform vec3 taps[];   // = [(curve[k + reach] / area, curve[k + reach] / area * k / spread ** 2, k)
                       //    for k in range(-reach, reach + 1)]

float half_rise(float v, float centre) {
    precise float rise = 0.5 * v - 0.5 * centre;
    return valid(v) ? rise : 0.0;
}

// Along the row: half of what smoothing adds to the pixel, and half the derivative.
// pass rows: reach, 0
vec2 rows(ivec2 p) {
    float centre = at(p);
    vec2 sum = vec2(0.0);
    for (vec3 tap : taps) { sum += tap.xy * half_rise(at(p + ivec2(int(tap.z), 0)), centre); }
    return sum;
}

// Per column and per row. The centre must be valid.
vec2 derivatives(ivec2 p, float centre) {
    vec2 own = rows_at(p), sum = vec2(0.0);
    for (vec3 tap : taps) {
        float v = at(p + ivec2(0, int(tap.z)));
        vec2 row = valid(v) ? rows_at(p + ivec2(0, int(tap.z))) : own;
        sum += tap.xy * vec2(row.y, half_rise(v, centre) + (row.x - own.x));
    }
    return 2.0 * sum;
}
