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
uniform int reach;              // = arm + patch_distance
uniform float gain;             // = 2 ** -round(log2(min(max(h, 1e-37), 1e37)))
uniform float falloff;          // = 1 / (log(2) * (max(h, 1e-37) * gain) ** 2)
uniform float allowance;        // = min(2 * (sigma * gain) ** 2 * falloff, 1e30)

// A whole row of the search is unrolled where that stays small, because its patches overlap and share their
// reads. Each round of the innermost loop takes two opposite pixels, for software GL's limit on loops.
uniform int stride;      // = 2 * patch_distance + 1 if (2 * patch_distance + 1) * patch_size ** 2 <= 400 else 1
uniform int shifts[];    // = [k for k in range(stride)]
uniform ivec2 pairs[];   // = [(x, y) for y in range(arm + 1) for x in range(-arm, arm + 1) if y > 0 or x > 0]
uniform int offsets[];   // = [k for k in range(-reach, reach + 1)]

// In units near h, so that squares stay in range. A power of two changes no digits.
// pass scaled: 0
float scaled(ivec2 p) {
    float v = at(p);
    return valid(v) ? clamp(v * gain, -1e35, 1e35) : NO_DATA;
}

// Whether the row has a hole within reach. Pixels that are clear of holes skip every test for them.
// pass gaps: reach, 0
float gaps(ivec2 p) {
    bool clear = true;
    for (int k : offsets) { clear = valid(at(p + ivec2(k, 0))) ? clear : false; }
    return float(!clear);
}

void compare(inout vec2 squares, ivec2 p, ivec2 q, bool clear) {
    float a = scaled_at(p), b = scaled_at(q), apart = a - b;
    if (clear || (valid(a) && valid(b))) squares += vec2(apart * apart, 1.0);
}

float correction(ivec2 p, bool clear) {
    float centre = scaled_at(p), sum = 0.0, total = 0.0;
    for (int dy = -patch_distance; dy <= patch_distance; ++dy) {
        for (int dx = -patch_distance; dx <= patch_distance; dx += stride) {
            for (int shift : shifts) {
                ivec2 q = p + ivec2(dx + shift, dy);
                vec2 squares = vec2(0.0);
                compare(squares, p, q, clear);
                for (ivec2 pair : pairs) {
                    compare(squares, p + pair, q + pair, clear);
                    compare(squares, p - pair, q - pair, clear);
                }
                float v = scaled_at(q), weight = exp2(min(allowance - squares.x * (falloff / squares.y), 0.0));
                if (clear || valid(v)) {
                    sum += weight * (v - centre);
                    total += weight;
                }
            }
        }
    }
    return sum / total;
}

// halo: reach
float process(ivec2 p) {
    float centre = at(p), holes = 0.0, change;
    for (int k : offsets) { holes += gaps_at(p + ivec2(0, k)); }
    if (!valid(centre)) return centre;
    if (holes == 0.0) {
        change = correction(p, true);
    } else {
        change = correction(p, false);
    }
    return centre + change / gain;
}
