// Draws one image of a patch. Its cost goes by the screen pixel, whatever the raster's size.

#include "common.glsl"
#include "merge.glsl"
#include "colour.glsl"

uniform sampler2DArray image;
uniform ivec4 place, region;
uniform int first_plane;
uniform bool weighted;
// The framebuffer's corner lies at texel `anchor + start`: float32 alone could not place it in a large raster.
uniform ivec2 anchor;
uniform vec2 start, stride; // stride is in texels for each screen pixel, and at most 2 unless FAR

layout(location = 0) out vec4 fs_target;

float value(int plane) {
    vec2 centre = start + stride * gl_FragCoord.xy;
#if MERGES
    vec2 low = centre - 0.5 * abs(stride), high = centre + 0.5 * abs(stride);
    Merge merge = merge_begin();
#if FAR
    int side = int(ceil(abs(stride.x))) + 1;
    float share = 1.0 / (stride.x * stride.x);
#else
    const int side = 3;
    const float share = 0.25;
#endif
    for (int k = 0; k < side * side; ++k) {
        vec2 cell = floor(low) + vec2(k % side, k / side);
        vec2 overlap = min(high, cell + 1.0) - max(low, cell);
        ivec2 q = anchor + ivec2(cell), inside = clamp(q, region.xy, region.zw - 1);
        vec2 pixel = fs_texel(image, place, inside, plane).xy;
        bool counts = q == inside && min(overlap.x, overlap.y) > 1e-3;
        merge_add(merge, vec2(pixel.x, weighted ? pixel.y : 1.0), counts ? share * overlap.x * overlap.y : 0.0);
    }
    return merge_end(merge).x;
#else
    return fs_texel(image, place, clamp(anchor + ivec2(floor(centre)), region.xy, region.zw - 1), plane).x;
#endif
}

void main() {
    float v[CHANNELS];
    for (int c = 0; c < CHANNELS; ++c) v[c] = value(first_plane + c);
    fs_target = vec4(colour(v).rgb, 1.0);
}
