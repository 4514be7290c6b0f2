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
uniform int steps[];            // = [k for k in range(-arm, arm + 1)]
uniform int offsets[];          // = [k for k in range(-reach, reach + 1)]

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

// Eleven candidates side by side are compared at once. Their patches overlap, so a window of eleven values slides
// along each row of the patch, and one new read serves eleven differences.
const int LANES = 11;

// A value and 1, or for a hole two zeros.
vec2 counted(ivec2 q, bool clear) {
    float v = scaled_at(q);
    return clear || valid(v) ? vec2(v, 1.0) : vec2(0.0);
}

// Adds to `sum` the weighted differences, and the weights, of `lanes` candidates from q rightwards.
void weigh(inout vec2 sum, ivec2 p, ivec2 q, int lanes, bool clear) {
    int last = arm + lanes - 1; // idle lanes must not read beyond the halo
    vec2 squares[LANES], window[LANES];
    for (int k = 0; k < LANES; ++k) squares[k] = vec2(0.0);
    for (int y = -arm; y <= arm; ++y) {
        for (int k = 1; k < LANES; ++k) window[k] = counted(q + ivec2(min(k - 1 - arm, last), y), clear);
        for (int x : steps) {
            for (int k = 1; k < LANES; ++k) window[k - 1] = window[k];
            window[LANES - 1] = counted(q + ivec2(min(x + LANES - 1, last), y), clear);
            vec2 own = counted(p + ivec2(x, y), clear);
            if (own.y > 0.0) {
                for (int k = 0; k < LANES; ++k) {
                    float apart = own.x * window[k].y - window[k].x;
                    squares[k] += vec2(apart * apart, window[k].y);
                }
            }
        }
    }
    float centre = scaled_at(p);
    for (int k = 0; k < LANES; ++k) {
        vec2 candidate = counted(q + ivec2(min(k, lanes - 1), 0), clear);
        float pairs = clear ? float(patch_size * patch_size) : squares[k].y;
        float weight = exp2(min(allowance - squares[k].x * (falloff / pairs), 0.0));
        if (k < lanes && candidate.y > 0.0) sum += weight * vec2(candidate.x - centre, 1.0);
    }
}

float correction(ivec2 p, bool clear) {
    vec2 sum = vec2(0.0);
    for (int dy = -patch_distance; dy <= patch_distance; ++dy) {
        for (int dx = -patch_distance; dx <= patch_distance; dx += LANES) {
            weigh(sum, p, p + ivec2(dx, dy), min(LANES, patch_distance + 1 - dx), clear);
        }
    }
    return sum.x / sum.y;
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
