// From values to colours, for the screen and for exports alike. STRETCH is numbered as in display.STRETCHES.

#include <stretches.glsl>

uniform sampler2DArray limits;   // (low, high, minimum, maximum), for each channel of a composite
uniform sampler2DArray colormap; // 256 entries; for a composite, each channel's colour and whether it is shown
uniform sampler2DArray ramp;     // the colormap in 4081 steps of 8 bits, unless the target is DEEP
uniform sampler2DArray knots;    // for equalize and sky: the values of KNOTS evenly spaced tones
uniform float gamma;
uniform vec3 nodata, plus_infinity, minus_infinity, above, below;

const int KNOTS = 1024;

float knot(int index, int c) { return fs_entry(knots, COMPOSITE * c * KNOTS + index).x; }

vec2 ends_of(int c) {
    vec4 figures = fs_entry(limits, COMPOSITE * c);
    // Where nearly all values are the same, the percentiles meet, and only the extremes show the rest.
    return figures.x < figures.y ? figures.xy : figures.zw;
}

// The share of the values that lie below v. Ties count by half, so that a flat area gets its middle tone.
float equalized(float v, int c) {
    int under = 0, through = 0;
    for (int reach = KNOTS / 2; reach > 0; reach /= 2) {
        under += knot(under + reach, c) < v ? reach : 0;
        through += knot(through + reach, c) <= v ? reach : 0;
    }
    float a = knot(through, c), b = knot(min(through + 1, KNOTS - 1), c);
    float rank = v == a ? 0.5 * float(under + int(knot(under, c) < v) + through)
                        : float(through) + (b > a ? clamp((0.125 * v - 0.125 * a) / (0.125 * b - 0.125 * a), 0.0, 1.0) : 0.0);
    return rank / float(KNOTS - 1);
}

// From 0 to 1, for a value that is not missing.
// Here and below there is no early return, which NVIDIA's compiler would turn into a loop.
float tone(float v, int c) {
    vec2 ends = ends_of(c);
#if STRETCH == 8 // labels take no range, and keep clear of the colormap's ends
    return either(v > 0.0, 0.1 + 0.82 * scattered(max(v, 0.0)), 0.0);
#elif STRETCH == 5 || STRETCH == 7
    return tone_within(equalized(v, c), v, ends);
#else
    return tone_within(stretched(share_between(v, ends), STRETCH, gamma), v, ends);
#endif
}

// No data has an alpha of 0. A composite has none only where all of its shown channels have none.
vec4 colour(float v[CHANNELS]) {
    vec3 sum = vec3(0.0), mark = vec3(-1.0);
    int shown = 0, holes = 0;
    for (int c = 0; c < CHANNELS; ++c) {
        vec4 tint = COMPOSITE == 1 ? fs_entry(colormap, c) : vec4(equal(ivec4(0, 1, 2, c), ivec4(c)));
        bool counts = tint.a > 0.0 && !missing(v[c]);
        shown += int(tint.a > 0.0);
        holes += int(tint.a > 0.0 && !counts);
        sum += either(counts, tone(either(counts, v[c], 0.0), c), 0.0) * tint.rgb;
#if MARK_CLIPPED
        mark = !counts || mark.x >= 0.0 ? mark : v[c] > ends_of(c).y ? above : v[c] < ends_of(c).x ? below : mark;
#endif
#if MARK_INFINITE
        mark = !counts || valid(v[c]) ? mark : v[c] > 0.0 ? plus_infinity : minus_infinity;
#endif
    }
#if CHANNELS == 1 && STEPS
    sum = fs_entry(colormap, int(255.0 * sum.x + 0.5)).rgb;
#elif CHANNELS == 1 && DEEP
    float place = 255.0 * sum.x;
    int entry = min(int(place), 254);
    sum = mix(fs_entry(colormap, entry).rgb, fs_entry(colormap, entry + 1).rgb, place - float(entry));
#elif CHANNELS == 1 && GRAY
    sum = vec3(float((int(4080.0 * sum.x) + 8) >> 4) / 255.0); // the ramp's entry
#elif CHANNELS == 1
    sum = fs_entry(ramp, int(4080.0 * sum.x)).rgb;
#elif !DEEP
    sum = floor(255.0 * sum + 0.5) / 255.0; // NVIDIA's own conversion does not always take the nearest
#endif
    bool hole = holes > 0 && (COMPOSITE == 0 || holes == shown);
    return hole ? vec4(nodata, 0.0) : vec4(mark.x >= 0.0 ? mark : min(sum, 1.0), 1.0);
}

// With the pixel's own alpha, which the result is not multiplied by.
vec4 colour(float v[CHANNELS], float alpha) {
    alpha = valid(alpha) ? clamp(alpha, 0.0, 1.0) : 1.0;
    for (int c = 0; c < CHANNELS; ++c) v[c] = ALPHA == 2 && alpha > 0.0 && valid(v[c]) ? v[c] / alpha : v[c];
    return colour(v) * vec4(1.0, 1.0, 1.0, alpha);
}
