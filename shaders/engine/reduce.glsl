// Merges each SIDE x SIDE pixels of an image into one.

#include "merge.glsl"

uniform sampler2DArray image;
uniform ivec4 place, region;

vec4 fs_main(ivec2 p, int plane) {
    Merge merge = merge_begin();
    for (int k = 0; k < SIDE * SIDE; ++k) {
        ivec2 q = p * SIDE + ivec2(k % SIDE, k / SIDE), inside = clamp(q, region.xy, region.zw - 1);
        vec2 pixel = fs_texel(image, place, inside, plane).xy;
        merge_add(merge, vec2(pixel.x, WEIGHTED == 1 ? pixel.y : 1.0), q == inside ? 1.0 / float(SIDE * SIDE) : 0.0);
    }
    return merge_end(merge).xyxy;
}
