// Takes an image from `sizes.x` to `sizes.y` pixels along one axis. A larger pixel merges what it covers, by
// area, and a smaller one takes the pixel under its centre.

#include "merge.glsl"

uniform sampler2DArray image;
uniform ivec4 place;
uniform ivec2 sizes;
uniform int origin; // the first pixel of the image that is used
uniform int middle; // of a target pixel, in units of 1 / sizes.y

// Where target pixel i starts: a whole number, and a remainder over sizes.y. It is exact up to a size of 65,535.
ivec2 start_of(int i) {
    uint rest = uint(i) * uint(sizes.x % sizes.y);
    return ivec2(i * (sizes.x / sizes.y) + int(rest / uint(sizes.y)), int(rest % uint(sizes.y)));
}

vec2 pixel(ivec2 p, int along, int plane) {
    p[AXIS] = origin + along;
    vec2 stored = fs_texel(image, place, p, plane).xy;
    return vec2(stored.x, AXIS == 1 ? stored.y : 1.0); // the pass along the rows leaves the valid share
}

vec4 fs_main(ivec2 p, int plane) {
    ivec2 low = start_of(p[AXIS]);
#if MERGES
    ivec2 high = start_of(p[AXIS] + 1);
    Merge merge = merge_begin();
    int last = high.x - int(high.y == 0);
    for (int k = low.x; k <= last; ++k) {
        int covered = (k == high.x ? high.y : sizes.y) - (k == low.x ? low.y : 0);
        merge_add(merge, pixel(p, k, plane), float(covered) / float(sizes.x));
    }
    return merge_end(merge).xyxy;
#else
    return pixel(p, low.x + (low.y + middle) / sizes.y, plane).xyxy;
#endif
}
