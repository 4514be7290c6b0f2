// Subtracts the background that a ball traces as it rolls under the image.
// The background is the least of value + z_scale·(radius − √(radius² − distance²)) within the radius. It is
// exact: the image is neither shrunk nor smoothed. Nothing is taken from beyond the edges.
// Reference: the input less skimage.restoration.rolling_ball.
// edge: missing
// offset: removes
uniform float radius = 50.0; // min=1 max=250 log unit=px "The ball's radius: larger than what is to stay"
uniform float z_scale = 1.0; // min=0 unit=delta "The ball's height for each pixel of its radius. 0 is a flat disc"
uniform int reach;           // = int(radius)
uniform int span;            // = int(radius * radius)
uniform float spare;         // = radius * radius - span
uniform int lanes[];         // = range(16)
uniform int offsets[];       // = range(49)

#include <squares.glsl>

// The ball covers thousands of pixels, but few can touch it. The lowest pixel of each 8×8 cell gives a bound by
// which most cells need not be opened at all. The cell with the best bound is opened first.

// pass lowest: 0
// cells lowest: 8, 8
float lowest(ivec2 cell) {
    float least = INFINITY;
    for (int y = 0; y < 8; y += 2) {
        for (int k : lanes) {
            float v = at(8 * cell + ivec2(k % 8, y + k / 8));
            least = min(least, either(valid(v), v, INFINITY));
        }
    }
    return least;
}

// How far the ball's surface at this offset lies from its top, halved.
float drop(vec2 offset) {
    float square = fma(offset.x, offset.x, offset.y * offset.y), inside = float(span) - square;
    float depth = max(inside + spare, 1e-20);
    float fall = (0.5 * z_scale) * (square / fma(depth, inversesqrt(depth), radius));
    return either(floatBitsToInt(inside) >= 0, fall, INFINITY);
}

// Heights are halved, and count from the run's value nearest to zero, so that a large mean costs no digits.
float height_of(float v, float pivot) {
    precise float height = fma(0.5, v, -pivot);
    return either(valid(v), height, INFINITY);
}

// No pixel of the run at p gets a lower background than this from the cell.
float bound(ivec2 p, ivec2 cell, float pivot) {
    precise float least = height_of(lowest_at(cell), pivot) + drop(vec2(max(max(8 * cell - p - 3, p - 8 * cell - 7), 0)));
    return least;
}

// A quarter of a cell has only 49 different offsets from the run.
void open(inout float background[16], ivec2 p, ivec2 cell, float pivot) {
    int quarter = 0;
    do {
        ivec2 corner = 8 * cell + 4 * ivec2(quarter & 1, quarter >> 1);
        float values[16] = at_run(corner), drops[49];
        for (int k : offsets) { drops[k] = drop(vec2(corner - p) + vec2(k % 7 - 3, k / 7 - 3)); }
        for (int i : lanes) {
            float v = height_of(values[i], pivot);
            for (int j : lanes) { background[j] = min(background[j], v + drops[24 + i % 4 - j % 4 + 7 * (i / 4 - j / 4)]); }
        }
    } while (++quarter < 4);
}

// halo: reach + 7
// run process: 4, 4
float[16] process_run(ivec2 p) {
    float centre[16] = at_run(p), background[16], pivot = 0.5 * nearest_to_zero(centre), least = INFINITY;
    for (int j : lanes) { background[j] = either(valid(centre[j]), height_of(centre[j], pivot), -INFINITY); }
    ivec2 first = max(p - reach, 0) >> 3, last = min(p + 3 + reach, image_size - 1) >> 3, cell = first, best = p >> 3;
    while (cell.y <= last.y) {
        float low = bound(p, cell, pivot);
        best = low < least ? cell : best;
        least = min(least, low);
        cell = cell.x < last.x ? cell + ivec2(1, 0) : ivec2(first.x, cell.y + 1);
    }
    // Each invocation first finds its next cell, so that those which run in lockstep open theirs together.
    ivec2 chosen = best;
    bool found;
    cell = first;
    do {
        open(background, p, chosen, pivot);
        float highest = -INFINITY;
        for (int j : lanes) { highest = max(highest, background[j]); }
        found = false;
        while (!found && cell.y <= last.y) {
            found = bound(p, cell, pivot) < highest && cell != best;
            chosen = found ? cell : chosen;
            cell = cell.x < last.x ? cell + ivec2(1, 0) : ivec2(first.x, cell.y + 1);
        }
    } while (found);
    centre = at_run(p);
    for (int j : lanes) {
        centre[j] = either(valid(centre[j]), 2.0 * (height_of(centre[j], pivot) - background[j]), centre[j]);
    }
    return centre;
}
