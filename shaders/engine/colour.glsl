// From values to colours, for the screen and for exports alike. STRETCH is numbered as in display.STRETCHES.

uniform sampler2DArray limits;   // one texel: (low, high, minimum, maximum)
uniform sampler2DArray colormap; // 256 entries
uniform sampler2DArray knots;    // for equalize: KNOTS evenly ranked values
uniform float gamma;
uniform vec3 nodata;

const int KNOTS = 1024;

// The share of the values that lie below v. Ties count by half, so that a flat area gets its middle tone.
float equalized(float v) {
    int below = 0, through = 0;
    for (int reach = KNOTS / 2; reach > 0; reach /= 2) {
        below += fs_entry(knots, below + reach).x < v ? reach : 0;
        through += fs_entry(knots, through + reach).x <= v ? reach : 0;
    }
    float a = fs_entry(knots, through).x, b = fs_entry(knots, min(through + 1, KNOTS - 1)).x;
    float rank = v == a ? 0.5 * float(below + int(fs_entry(knots, below).x < v) + through)
                        : float(through) + (b > a ? clamp((0.125 * v - 0.125 * a) / (0.125 * b - 0.125 * a), 0.0, 1.0) : 0.0);
    return rank / float(KNOTS - 1);
}

// From 0 to 1, for a value that is not missing. The constants are astropy's.
float tone(float v) {
    vec4 figures = fs_entry(limits, 0);
    if (!valid(v)) return v > 0.0 ? 1.0 : 0.0;
    // Where nearly all values are the same, the percentiles meet, and only the extremes show the rest.
    vec2 ends = figures.x < figures.y ? figures.xy : figures.zw;
    if (v <= ends.x || v >= ends.y) return v > ends.x ? 1.0 : v < ends.y ? 0.0 : 0.5;
#if STRETCH == 5
    return equalized(v);
#else
    float shrink = max(-ends.x, ends.y) > 1e30 ? 0.125 : 1.0; // keeps the span and its reciprocal in range
    precise float t = (shrink * v - shrink * ends.x) / (shrink * ends.y - shrink * ends.x);
    t = clamp(t, 0.0, 1.0);
    return STRETCH == 1 ? log(1000.0 * t + 1.0) / log(1001.0)
         : STRETCH == 2 ? sqrt(t)
         : STRETCH == 3 ? asinh(10.0 * t) / asinh(10.0)
         : STRETCH == 4 ? pow(max(t, 1e-37), 1.0 / gamma)
         : t;
#endif
}

// No data has an alpha of 0. With COLOUR, v is red, green and blue; without, only v.x counts.
vec4 colour(vec3 v) {
#if COLOUR
    if (missing(v.x) || missing(v.y) || missing(v.z)) return vec4(nodata, 0.0);
    return vec4(tone(v.x), tone(v.y), tone(v.z), 1.0);
#else
    if (missing(v.x)) return vec4(nodata, 0.0);
    float place = 255.0 * tone(v.x);
    int entry = min(int(place), 254);
    return vec4(mix(fs_entry(colormap, entry).rgb, fs_entry(colormap, entry + 1).rgb, place - float(entry)), 1.0);
#endif
}
