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
uniform int span[];             // = [k for k in range(-reach, 32 + reach)]

// In units near h, so that squares stay in range. A power of two changes no digits.
// pass scaled: 0
float scaled(ivec2 p) {
    float v = at(p);
    return valid(v) ? clamp(v * gain, -1e35, 1e35) : NO_DATA;
}

// Pixels that are clear of holes skip every test for them. That is decided for 32 side by side, which a GPU runs
// in lockstep: were they to differ, it would run both ways for all. Rows are searched first.
// pass row_gaps: reach, 0
// cells row_gaps: 32, 1
float row_gaps(ivec2 cell) {
    int holes = 0;
    for (int x : span) { holes += int(!valid(at(ivec2(32 * cell.x + x, cell.y)))); }
    return float(holes);
}

// pass gaps: 0, reach
// cells gaps: 32, 2
float gaps(ivec2 cell) {
    float rows = 0.0;
    for (int y = -reach; y <= reach + 1; ++y) rows += row_gaps_at(ivec2(cell.x, 2 * cell.y + y));
    return rows;
}

// Eleven candidates side by side are compared at once. Their patches overlap, so a window of eleven values slides
// along each row of the patch, and one new read serves eleven differences.
const int LANES = 11;

// A value and 1, or for a hole two zeros.
vec2 counted(ivec2 q, bool clear) {
    float v = scaled_at(q);
    return clear || valid(v) ? vec2(v, 1.0) : vec2(0.0);
}

// Adds one row of the patch at p, and of those from q rightwards, to each lane's squares and count of pairs.
void compare(inout vec2 squares[LANES], ivec2 p, ivec2 q, int lanes, bool clear) {
    int last = arm + lanes - 1; // idle lanes must not read beyond the halo
    vec2 window[LANES];
    for (int k = 1; k < LANES; ++k) window[k] = counted(q + ivec2(min(k - 1 - arm, last), 0), clear);
    for (int x : steps) {
        for (int k = 1; k < LANES; ++k) window[k - 1] = window[k];
        window[LANES - 1] = counted(q + ivec2(min(x + LANES - 1, last), 0), clear);
        vec2 own = counted(p + ivec2(x, 0), clear);
        if (own.y > 0.0) {
            for (int k = 0; k < LANES; ++k) {
                float apart = own.x * window[k].y - window[k].x;
                squares[k] += vec2(apart * apart, window[k].y);
            }
        }
    }
}

// The weighted differences from p, and the weights, of the candidates from q rightwards. `squares` lacks one row.
vec2 weighed(vec2 squares[LANES], int row, ivec2 p, ivec2 q, int lanes, bool clear) {
    compare(squares, p + ivec2(0, row), q + ivec2(0, row), lanes, clear);
    float centre = scaled_at(p);
    vec2 sum = vec2(0.0);
    for (int k = 0; k < LANES; ++k) {
        vec2 candidate = counted(q + ivec2(min(k, lanes - 1), 0), clear);
        float pairs = clear ? float(patch_size * patch_size) : squares[k].y;
        float weight = exp2(min(allowance - squares[k].x * (falloff / pairs), 0.0));
        if (k < lanes && candidate.y > 0.0) sum += weight * vec2(candidate.x - centre, 1.0);
    }
    return sum;
}

// For p and the pixel below it, over these rows of the search square.
vec4 searched(ivec2 p, int first, int last, bool clear) {
    const ivec2 down = ivec2(0, 1);
    vec4 sums = vec4(0.0);
    for (int dy = first; dy <= last; ++dy) {
        for (int dx = -patch_distance; dx <= patch_distance; dx += LANES) {
            int lanes = min(LANES, patch_distance + 1 - dx);
            ivec2 q = p + ivec2(dx, dy);
            vec2 squares[LANES];
            for (int k = 0; k < LANES; ++k) squares[k] = vec2(0.0);
            for (int y = 1 - arm; y <= arm; ++y) compare(squares, p + y * down, q + y * down, lanes, clear);
            sums.xy += weighed(squares, -arm, p, q, lanes, clear);
            sums.zw += weighed(squares, arm, p + down, q + down, lanes, clear);
        }
    }
    return sums;
}

bool alone(ivec2 p) { return (p.y | 1) == image_size.y; }

// The patches of two pixels, one below the other, share all rows but one. So each of the two searches half the
// square, for both.
// pass halves: reach, reach + 1
vec4 halves(ivec2 p) {
    int lower = p.y & 1, first = lower == 1 ? 1 : -patch_distance, last = lower == 1 || alone(p) ? patch_distance : 0;
    vec4 sums;
    if (gaps_at(p >> ivec2(5, 1)) == 0.0) {
        sums = searched(p - ivec2(0, lower), first, last, true);
    } else {
        sums = searched(p - ivec2(0, lower), first, last, false);
    }
    return sums;
}

// halo: 0, 1
float process(ivec2 p) {
    vec4 partner = halves_at(ivec2(p.x, p.y ^ 1)), sums = halves_at(p) + (alone(p) ? vec4(0.0) : partner);
    vec2 sum = (p.y & 1) == 0 ? sums.xy : sums.zw;
    float centre = at(p);
    return valid(centre) ? centre + sum.x / sum.y / gain : centre;
}
