// Parts round objects that touch, by a line of 0 through their neck. Other pixels above 0 give 1.
// It is a watershed of the distance to the background. Give the result to `label`. Each layer must fit on the device whole.
// Reference: scikit-image's watershed from the peaks of the distance, by the count of objects.
// halo: 1
// edge: missing
uniform float neck = 0.9; // min=0 max=1 "An object is parted where it is narrower than this share of both parts"

#include <distances.glsl>

// pass depth: all
float depth(ivec2 p) { return missing(at(p)) ? NO_DATA : min(distance_from(p), 1e30); }

// Takes q's place as `best` if it lies deeper, or as deep and later, so that no climb goes round in a circle.
void prefer(ivec2 q, inout ivec2 best, inout float deepest) {
    float v = depth_at(q);
    if (valid(v) && (v > deepest || v == deepest && (q.y > best.y || q.y == best.y && q.x > best.x))) {
        best = q;
        deepest = v;
    }
}

// pass uphill: all
// The step to the steepest of a pixel's deeper neighbours. Pixels give a ridge many small peaks, so where there is
// none, it looks on through most of its own disc, all of which lies inside the object.
vec2 uphill(ivec2 p) {
    float own = depth_at(p), steepest = 0.0, deepest = own;
    if (!valid(own) || own == 0.0) return vec2(0.0);
    ivec2 best = p;
    for (int k = 0; k < 9; ++k) {
        ivec2 away = ivec2(k % 3, k / 3) - 1;
        float v = depth_at(p + away), slope = k == 4 || !valid(v) ? 0.0 : (v - own) / length(vec2(away) * pixel_size);
        best = slope > steepest ? p + away : best;
        steepest = max(steepest, slope);
    }
    if (best != p) return vec2(best - p);
    vec2 reach = clamp(0.75 * own / pixel_size, vec2(1.5), vec2(image_size));
    ivec2 stride = ivec2(ceil(reach / 8.0)), most = ivec2(reach) / stride * stride;
    for (int y = -most.y; y <= most.y; y += stride.y)
        for (int x = -most.x; x <= most.x; x += stride.x)
            if (length(vec2(x, y) / reach) <= 1.0) prefer(p + ivec2(x, y), best, deepest);
    return vec2(best - p);
}

// pass onward: all
// Up to 16 of those steps at once.
vec2 onward(ivec2 p) {
    ivec2 q = p, away = ivec2(uphill_at(p));
    for (int k = 0; k < 16 && away != ivec2(0); ++k) away = ivec2(uphill_at(q += away));
    return vec2(q - p);
}

// pass summit: all
vec2 summit(ivec2 p) {
    ivec2 q = p, away = ivec2(onward_at(p));
    while (away != ivec2(0)) away = ivec2(onward_at(q += away));
    return vec2(q - p);
}

ivec2 summit_of(ivec2 p) { return p + ivec2(summit_at(p)); }
bool is_inside(ivec2 p) { return valid(depth_at(p)) && depth_at(p) > 0.0; }

// Whether it lies nearly as deep as its summit. The steps of a slanting edge are no necks.
bool is_deep(ivec2 p) {
    float top = depth_at(summit_of(p));
    return depth_at(p) >= min(neck * top, top - 0.6 * max(pixel_size.x, pixel_size.y));
}

// pass bodies: all
// The basins without their borders. Where a border runs deep there is no neck, and the two stay joined.
float bodies(ivec2 p) {
    if (!is_inside(p)) return 0.0;
    bool borders = false, deep = is_deep(p);
    for (int k = 0; k < 9 && !deep; ++k) {
        ivec2 q = p + ivec2(k % 3, k / 3) - 1;
        if (is_inside(q) && summit_of(q) != summit_of(p)) {
            borders = true;
            deep = is_deep(q);
        }
    }
    return float(deep || !borders);
}

// pass numbers: label(bodies, 2)
// pass part: all
float part(ivec2 p) { return numbers_at(summit_of(p)); }

float process(ivec2 p) {
    float own = part_at(p), kept = float(own > 0.0);
    for (int k = 0; k < 9; ++k) {
        float other = part_at(p + ivec2(k % 3, k / 3) - 1);
        kept = valid(other) && other > 0.0 && other < own ? 0.0 : kept;
    }
    return missing(at(p)) ? NO_DATA : kept;
}
