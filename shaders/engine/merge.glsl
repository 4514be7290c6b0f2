// Merges pixels for zooming out. REDUCTION is numbered as in display.REDUCTIONS.
// The mean leaves infinities out, and is infinite only where nothing is finite.

struct Merge { float value, weight, extreme; };

Merge merge_begin() { return Merge(0.0, 0.0, NO_DATA); }

// `pixel` is (value, valid share). The areas of one merge add up to 1 at most, so the sum cannot overflow.
void merge_add(inout Merge merge, vec2 pixel, float area) {
    if (area <= 0.0 || missing(pixel.x)) return;
    bool beyond = REDUCTION == 2 ? pixel.x < merge.extreme : pixel.x > merge.extreme;
    if (missing(merge.extreme) || beyond) merge.extreme = pixel.x;
    if (!valid(pixel.x)) return;
    merge.value += area * pixel.y * (0.5 * pixel.x);
    merge.weight += area * pixel.y;
}

vec2 merge_end(Merge merge) {
    float mean = 2.0 * (merge.value / merge.weight);
    // Rounding must not lift a constant above itself.
    return vec2(REDUCTION == 0 && merge.weight > 0.0 ? min(mean, merge.extreme) : merge.extreme, merge.weight);
}
