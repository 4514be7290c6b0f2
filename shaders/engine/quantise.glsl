// The last pass: one plane of a picture for each layer of a float result.

#include "colour.glsl"

uniform sampler2DArray image;
uniform ivec4 place;
uniform ivec2 shown; // the first channel that is shown, and the channels in a layer

vec4 fs_main(ivec2 p, int layer) {
    float v[CHANNELS];
    for (int c = 0; c < CHANNELS; ++c) v[c] = fs_texel(image, place, p, layer * shown.y + shown.x + c).x;
#if ALPHA
    return colour(v, fs_texel(image, place, p, layer * shown.y + 3).x);
#else
    return colour(v);
#endif
}
