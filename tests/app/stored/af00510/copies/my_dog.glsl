// Difference of gaussians: keeps detail between two sizes.
// gaussian(low_sigma) − gaussian(high_sigma), each cut at 4σ.
// Reference: scipy.ndimage.gaussian_filter, twice.
// offset: removes
uniform float low_sigma = 1.0;  // min=0 max=200 slider=0.3,200 log unit=px "Smaller detail is smoothed away"
uniform float high_sigma = 4.0; // min=0 max=200 slider=0.3,200 log unit=px "Larger detail is subtracted"
uniform int reach;              // = int(4 * max(low_sigma, high_sigma) + 0.5)
uniform vec2 curves[]; // = [(exp(-0.5 * (k / max(low_sigma, 0.01)) ** 2) * (abs(k) <= 4 * low_sigma + 0.5),
                       //     exp(-0.5 * (k / max(high_sigma, 0.01)) ** 2) * (abs(k) <= 4 * high_sigma + 0.5))
                       //    for k in range(-reach, reach + 1)]
uniform vec2 areas;    // = (sum(pair[0] for pair in curves), sum(pair[1] for pair in curves))
uniform vec3 taps[];   // = [(curves[k][0] / areas[0], curves[k][1] / areas[1], k - reach)
                       //    for k in range(2 * reach + 1)]

// The result is far smaller than the blurs, so neither is ever rounded to float32: both stay differences from
// a pivot, which is a rough mean. Values are halved so that differences cannot overflow.

// The weights that the valid pixels of the row hold.
// pass weights: reach, 0
vec2 weights(ivec2 p) {
    vec2 sum = vec2(0.0);
    for (vec3 tap : taps) { sum += valid(at(p + ivec2(int(tap.z), 0))) ? tap.xy : vec2(0.0); }
    return sum;
}

// The two weighted sums of differences from the pivot, and the pivot.
// pass rows: reach, 0
vec3 rows(ivec2 p) {
    float rough = 0.0, low = INFINITY, high = -INFINITY;
    for (vec3 tap : taps) {
        float v = at(p + ivec2(int(tap.z), 0));
        rough += valid(v) ? 0.5 * (tap.x + tap.y) * (0.5 * v) : 0.0;
        low = min(low, valid(v) ? v : INFINITY);
        high = max(high, valid(v) ? v : -INFINITY);
    }
    float weight = dot(weights_at(p), vec2(0.5));
    precise float pivot = weight > 0.0 ? clamp(rough / weight, 0.5 * low, 0.5 * high) : 0.0;
    vec2 sum = vec2(0.0);
    for (vec3 tap : taps) {
        float v = at(p + ivec2(int(tap.z), 0));
        sum += tap.xy * (valid(v) ? 0.5 * v - pivot : 0.0);
    }
    return vec3(sum, pivot);
}

// halo: 0, reach
float process(ivec2 p) {
    float own = rows_at(p).z, rough = 0.0;
    for (vec3 tap : taps) {
        ivec2 q = p + ivec2(0, int(tap.z));
        rough += tap.y * weights_at(q).y * (rows_at(q).z - own);
    }
    precise float pivot = own + rough;
    vec2 sum = vec2(0.0), weight = vec2(0.0);
    for (vec3 tap : taps) {
        vec3 row = rows_at(p + ivec2(0, int(tap.z)));
        vec2 held = weights_at(p + ivec2(0, int(tap.z)));
        precise float apart = row.z - pivot;
        sum += tap.xy * (row.xy + held * apart);
        weight += tap.xy * held;
    }
    return valid(at(p)) ? 2.0 * (sum.x / weight.x - sum.y / weight.y) : at(p);
}
