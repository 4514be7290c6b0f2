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
uniform vec2 start;
// Texels for each screen pixel: along the same axis, and along the other where the image is TURNED.
uniform vec2 stride, skew;
uniform vec2 reach; // the sides in texels of what a screen pixel merges, at most 2 unless FAR

layout(location = 0) out vec4 fs_target;

float value(vec2 centre, int plane) {
#if MERGES
    vec2 low = centre - 0.5 * reach, high = centre + 0.5 * reach;
    Merge merge = merge_begin();
#if FAR
    ivec2 side = ivec2(ceil(reach)) + 1;
    float share = 1.0 / (reach.x * reach.y);
#else
    const ivec2 side = ivec2(3);
    const float share = 0.25;
#endif
    for (int k = 0; k < side.x * side.y; ++k) {
        vec2 cell = floor(low) + vec2(k % side.x, k / side.x);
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
    vec2 centre = start + stride * gl_FragCoord.xy;
#if TURNED
    centre += skew * gl_FragCoord.yx;
    ivec2 texel = anchor + ivec2(floor(centre));
    if (texel != clamp(texel, region.xy, region.zw - 1)) discard;
#endif
    float v[CHANNELS];
    for (int c = 0; c < CHANNELS; ++c) v[c] = value(centre, first_plane + c);
#if ALPHA
    vec4 own = colour(v, value(centre, first_plane + 3));
    ivec2 square = ivec2(gl_FragCoord.xy) >> 3;
    float board = ((square.x + square.y) & 1) == 0 ? 0.4 : 0.6;
    fs_target = vec4(mix(vec3(board), own.rgb, colour(v).a == 0.0 ? 1.0 : own.a), 1.0); // no data keeps its colour
#else
    fs_target = vec4(colour(v).rgb, 1.0);
#endif
}
