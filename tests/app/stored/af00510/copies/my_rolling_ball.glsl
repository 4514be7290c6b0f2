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

// The ball covers thousands of pixels, but few can touch it. The lowest pixel of each 8×8 block gives a good
// first answer, and also a bound by which most blocks need not be opened at all.

// The least value, and its place in the block.
// pass lowest: 0
// cells lowest: 8, 8
vec2 lowest(ivec2 block) {
    vec2 found = vec2(INFINITY, 0.0);
    for (int k = 0; k < 64; ++k) {
        float v = at(8 * block + ivec2(k & 7, k >> 3));
        if (valid(v) && v < found.x) found = vec2(v, k);
    }
    return found;
}

// How far the centre stands above a ball that touches the value v at this offset.
float clearance(float centre, float v, ivec2 offset) {
    int square = offset.x * offset.x + offset.y * offset.y;
    float drop = float(square) / (radius + sqrt(float(max(span - square, 0)) + spare));
    precise float rise = centre - v;
    return square <= span && valid(v) ? rise - z_scale * drop : 0.0;
}

// Eight pixels a round keep the largest ball within software GL's limit on loops.
#define TOUCH(k) best = max(best, clearance(centre, at(q + ivec2(k, 0)), q + ivec2(k, 0) - p));

// halo: reach + 7
float process(ivec2 p) {
    float centre = at(p), best = 0.0;
    if (!valid(centre)) return centre;
    ivec2 first = max(p - reach, 0) >> 3, last = min(p + reach, image_size - 1) >> 3;
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            vec2 low = lowest_at(ivec2(x, y));
            best = max(best, clearance(centre, low.x, 8 * ivec2(x, y) + ivec2(int(low.y) & 7, int(low.y) >> 3) - p));
        }
    }
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            ivec2 corner = 8 * ivec2(x, y);
            if (clearance(centre, lowest_at(ivec2(x, y)).x, clamp(p, corner, corner + 7) - p) <= best) continue;
            for (ivec2 q = corner; q.y < corner.y + 8; ++q.y) {
                TOUCH(0) TOUCH(1) TOUCH(2) TOUCH(3) TOUCH(4) TOUCH(5) TOUCH(6) TOUCH(7)
            }
        }
    }
    return best;
}
