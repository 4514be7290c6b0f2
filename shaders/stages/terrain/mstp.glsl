// Multi-scale topographic position: red for broad landforms, green for middling ones, and blue for small ones.
// Each is 1 − exp(−lightness·d), where d is the most standard deviations by which the pixel differs from the mean of a
// square around it, among squares of that scale's radii. Sums are exact, of heights rounded to 2⁻³⁰ of the largest. Each
// layer must fit on the device about 15 times.
// Reference: rvt.vis.mstp.
// halo: all
// channels: rgb
// edge: missing
// offset: ignores
// require: sum([(s[1] - s[0]) // s[2] for s in [local_scale, meso_scale, broad_scale]]) < 300 "These scales have over 300 radii. Take larger steps."
// require: min([scale[1] - scale[0] for scale in [local_scale, meso_scale, broad_scale]]) >= 0 "A scale's least radius must not be above its greatest."
uniform ivec3 local_scale = ivec3(3, 21, 2);       // min=1 max=2047 log unit=px parts=least,greatest,step "The radii for blue"
uniform ivec3 meso_scale = ivec3(23, 203, 18);     // min=1 max=2047 log unit=px parts=least,greatest,step "The radii for green"
uniform ivec3 broad_scale = ivec3(223, 2023, 180); // min=1 max=2047 log unit=px parts=least,greatest,step "The radii for red"
uniform float lightness = 1.2;                     // min=0 max=10 slider=0.2,3 "How bright a deviation is"

// Summed-area tables, from which any square's sums take four reads. A float could not hold them, so heights become
// whole numbers. One table has their squares. The other has the height times 2^24 plus 1, which also counts the pixels.

#include <wide_integers.glsl>

// The height of one whole number is 2 to this power.
int exponent() { return max(floatBitsToInt(max(abs(input_min), abs(input_max))) >> 23 & 255, 31) - 127 - 29; }
int whole(float v) { return int(round(v * intBitsToFloat(127 - exponent() << 23))); }

uvec3 term(ivec2 q, int table) {
    float v = colour_at(q).r;
    int height = valid(v) ? whole(v) : 0;
    uvec3 own = table == 0 ? wide_times(uvec3(abs(height), 0u, 0u), abs(height)) : wide_times(uvec3(1 << 24, 0u, 0u), height);
    return own | uvec3(table == 1 && valid(v), 0u, 0u);
}

// Of a row, from the start of its run of 16 pixels up to q.
uvec3 in_run(ivec2 q, int table) {
    uvec3 sum = uvec3(0u);
    for (int x = q.x & ~15; x <= q.x; ++x) sum = wide_sum(sum, term(ivec2(x, q.y), table));
    return sum;
}

// In these passes the two tables' entries take turns along a row.

// pass runs: 0
// cells runs: 16, 1, 2
vec4 runs(ivec2 entry) { return wide_packed(in_run(ivec2(8 * entry.x | 15, entry.y), entry.x & 1)); }

// pass runs_before: all
// cells runs_before: 16, 1, 2
vec4 runs_before(ivec2 entry) {
    uvec3 sum = uvec3(0u);
    for (int x = entry.x - 2; x >= 0; x -= 2) sum = wide_sum(sum, wide_unpacked(runs_at(ivec2(x, entry.y))));
    return wide_packed(sum);
}

// Of the rows from the start of q's band of 16 down to q, from their first pixels up to q's column.
uvec3 in_band(ivec2 q, int table) {
    uvec3 sum = uvec3(0u);
    for (int y = q.y & ~15; y <= min(q.y, image_size.y - 1); ++y) {
        sum = wide_sum(sum, wide_unpacked(runs_before_at(ivec2(q.x >> 4 << 1 | table, y))));
        sum = wide_sum(sum, in_run(ivec2(q.x, y), table));
    }
    return sum;
}

// pass bands: 16, 0
// cells bands: 1, 16, 2
vec4 bands(ivec2 entry) { return wide_packed(in_band(ivec2(entry.x >> 1, 16 * entry.y + 15), entry.x & 1)); }

// pass bands_before: all
// cells bands_before: 1, 16, 2
vec4 bands_before(ivec2 entry) {
    uvec3 sum = uvec3(0u);
    for (int y = 0; y < entry.y; ++y) sum = wide_sum(sum, wide_unpacked(bands_at(ivec2(entry.x, y))));
    return wide_packed(sum);
}

vec4 summed(ivec2 q, int table) {
    return wide_packed(wide_sum(wide_unpacked(bands_before_at(ivec2(2 * q.x + table, q.y >> 4))), in_band(q, table)));
}

// pass squares: 16
vec4 squares(ivec2 p) { return summed(p, 0); }

// pass heights: 16
vec4 heights(ivec2 p) { return summed(p, 1); }

// The image is reflected without end. The sum of its first i pixels along a side of n is then
// `.z` times that of all n, plus `.y` times that of the first `.x`.
ivec3 reflected(int i, int n) {
    int laps = (i + n * 4095) / (2 * n) - 2047, rest = i - 2 * n * laps;
    return ivec3(abs(rest), sign(rest), 2 * laps);
}

// The three such sums that make up a span around `centre`: their lengths, and their factors.
void span(int centre, int radius, int n, out ivec3 lengths, out ivec3 factors) {
    ivec3 last = reflected(centre + radius + 1, n), first = reflected(centre - radius, n);
    lengths = ivec3(last.x, first.x, n);
    factors = ivec3(last.y, -first.y, last.z - first.z);
}

float deviation(ivec2 p, int radius, int own) {
    ivec3 columns, across, rows, down;
    span(p.x, radius, image_size.x, columns, across);
    span(p.y, radius, image_size.y, rows, down);
    uvec3 second = uvec3(0u), first = uvec3(0u);
    for (int i = 0; i < 9; ++i) {
        int factor = across[i % 3] * down[i / 3];
        if (factor != 0) {
            ivec2 q = ivec2(columns[i % 3], rows[i / 3]) - 1;
            second = wide_sum(second, wide_times(wide_unpacked(squares_at(q)), factor));
            first = wide_sum(first, wide_times(wide_unpacked(heights_at(q)), factor));
        }
    }
    int count = int(first.x & 0xffffffu);
    first = uvec3(first.x >> 24 | first.y << 8, first.y >> 24 | first.z << 8, int(first.z) >> 24);
    // About the pixel's own height, where rounding to floats loses nothing that counts.
    uvec3 apart = wide_sum(first, wide_times(uvec3(count, 0u, 0u), -own));
    second = wide_sum(second, wide_times(wide_sum(first, apart), -own));
    float mean = wide_to_float(apart) / float(count), variance = wide_to_float(second) / float(count) - mean * mean;
    return abs(mean) / (sqrt(max(variance, 0.0)) + max(1e-6 * intBitsToFloat(127 - exponent() << 23), 1e-30));
}

float process(ivec2 p) {
    float centre = colour_at(p).r, most = 0.0;
    if (!valid(centre)) return centre;
    ivec3 scale = channel == 0 ? broad_scale : channel == 1 ? meso_scale : local_scale;
    for (int radius = scale.x; radius <= scale.y; radius += scale.z) most = max(most, deviation(p, radius, whole(centre)));
    float x = lightness * most;
    return x < 0.05 ? x * (1.0 - x * (0.5 - x * (1.0 / 6.0 - x / 24.0))) : 1.0 - exp(-x);
}
