// The exact distance to the nearest pixel of background: one that is not above 0. Holes are no background.
// Gives `float distance_from(ivec2 p)`, in the unit of `pixel_size`, to a pass with the halo `all`. Without any
// background it is infinite. Its passes are `clear`, `nearest`, `gap`, `offers` and `foot_N`.
//
// First each pixel gets its gap to the background in its own column. The column that is then best for a pixel, its
// foot, never moves left as the pixel moves right. So the feet of every 512th pixel bound the search for those of every
// 64th, and so on, at about 8 reads a pixel in each pass for any image.

#include <roots.glsl>

const float NOWHERE = 1e9; // rows

// pass clear: all
// cells clear: 1, 16, 1
// A bit for each of 16 rows that is background.
float clear(ivec2 cell) {
    int rows = 0;
    for (int k = 0; k < 16; ++k) {
        float v = at(ivec2(cell.x, min(16 * cell.y + k, image_size.y - 1)));
        rows |= int(!missing(v) && v <= 0.0 && 16 * cell.y + k < image_size.y) << k;
    }
    return float(rows);
}

// pass nearest: all
// cells nearest: 1, 16, 1
// The nearest rows of background above the cell and below it.
vec2 nearest(ivec2 cell) {
    int last = image_size.y - 1 >> 4, rows = 0, y = cell.y;
    while (rows == 0 && y > 0) rows = int(clear_at(ivec2(cell.x, --y)));
    float above = rows == 0 ? -NOWHERE : float(16 * y + findMSB(rows));
    rows = 0, y = cell.y;
    while (rows == 0 && y < last) rows = int(clear_at(ivec2(cell.x, ++y)));
    return vec2(above, rows == 0 ? NOWHERE : float(16 * y + findLSB(rows)));
}

// pass gap: all
float gap(ivec2 p) {
    ivec2 cell = ivec2(p.x, p.y >> 4);
    int rows = int(clear_at(cell)), k = p.y & 15, above = rows & (2 << k) - 1, below = rows >> k;
    vec2 beyond = abs(nearest_at(cell) - float(p.y));
    return min(above == 0 ? beyond.x : float(k - findMSB(above)), below == 0 ? beyond.y : float(findLSB(below)));
}

vec2 better(vec2 best, ivec2 p, int x, float aspect) {
    vec2 away = vec2(x - p.x, aspect * gap_at(ivec2(x, p.y)));
    float squared = dot(away, away);
    return squared < best.y ? vec2(x, squared) : best;
}

// The best column from feet.x to feet.y, and the squared distance by it, in pixels' widths. None is better that lies
// further off than the background of p's own column.
vec2 searched(ivec2 p, vec2 feet) {
    float aspect = pixel_size.y / pixel_size.x, own = aspect * gap_at(p);
    vec2 best = vec2(p.x, own * own);
    int x = int(max(min(feet.x, feet.y), float(p.x) - own)), last = int(min(max(feet.x, feet.y), float(p.x) + own));
    for (; x + 15 <= last; x += 16) // a few searches are long, and must not wait for each read in turn
        for (int k = 0; k < 16; ++k) best = better(best, p, x + k, aspect);
    for (; x + 3 <= last; x += 4)
        for (int k = 0; k < 4; ++k) best = better(best, p, x + k, aspect);
    for (; x <= last; ++x) best = better(best, p, x, aspect);
    return best;
}

// A cell's first pixel. For p, the cells of that width which begin at or before it, and after it.
ivec2 first_of(ivec2 cell, int width) { return ivec2(width * cell.x, cell.y); }
ivec2 cell_before(ivec2 p, int width) { return ivec2(p.x / width, p.y); }
ivec2 cell_after(ivec2 p, int width) { return ivec2(min(p.x / width + 1, (image_size.x - 1) / width), p.y); }

// The feet of those two cells as bounds. The last cell has none after it.
vec2 feet_for(ivec2 p, int width, float before, float after) {
    return vec2(before, cell_after(p, width).x > p.x / width ? after : float(image_size.x - 1));
}

// pass offers: all
// cells offers: 512, 1, 32
// Nothing bounds the first searches, so 32 invocations share each.
vec2 offers(ivec2 entry) {
    ivec2 p = first_of(ivec2(entry.x / 32, entry.y), 512);
    float stretch = float((image_size.x + 31) / 32), first = stretch * float(entry.x % 32), last = float(image_size.x - 1);
    return searched(p, min(vec2(first, first + stretch - 1.0), last));
}

// pass foot_512: all
// cells foot_512: 512, 1, 1
float foot_512(ivec2 cell) {
    vec2 best = offers_at(ivec2(32 * cell.x, cell.y));
    for (int k = 1; k < 32; ++k) {
        vec2 offer = offers_at(ivec2(32 * cell.x + k, cell.y));
        best = offer.y < best.y ? offer : best;
    }
    return best.x;
}

// pass foot_64: all
// cells foot_64: 64, 1, 1
float foot_64(ivec2 cell) {
    ivec2 p = first_of(cell, 64);
    return searched(p, feet_for(p, 512, foot_512_at(cell_before(p, 512)), foot_512_at(cell_after(p, 512)))).x;
}

// pass foot_8: all
// cells foot_8: 8, 1, 1
float foot_8(ivec2 cell) {
    ivec2 p = first_of(cell, 8);
    return searched(p, feet_for(p, 64, foot_64_at(cell_before(p, 64)), foot_64_at(cell_after(p, 64)))).x;
}

float distance_from(ivec2 p) {
    float squared = searched(p, feet_for(p, 8, foot_8_at(cell_before(p, 8)), foot_8_at(cell_after(p, 8)))).y;
    float length = pixel_size.x * rounded_root(min(squared, 3e38));
    return length > 0.5 * NOWHERE * pixel_size.y ? INFINITY : length;
}
