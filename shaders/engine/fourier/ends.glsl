// The last pass of graph/operations/spectra.py, each way. It also puts the mean back.

#include "complex.glsl"
#include "../operations/operand.glsl"

uniform sampler2DArray stored, means;
uniform ivec2 size;
uniform vec2 mapping;

#if FORWARD
// From the columns of frequency 0 and above to the whole, centred spectrum.
vec4 fs_main(ivec2 p, int plane) {
    ivec2 k = p - size / 2, own = k.x < 0 ? -k : k;
    vec2 mean = texel_of(means, plane - first_plane, 0, 0).xy;
    vec2 v = texel_of(stored, own.x, own.y < 0 ? own.y + size.y : own.y, plane - first_plane).xy;
    v = k == ivec2(0) ? vec2((v.x + mean.x) * mapping.x + mapping.y, 0.0) : mapping.x * (k.x < 0 ? conjugate(v) : v);
    return mean.y > 0.0 ? vec4(v, 0.0, 0.0) : vec4(NO_DATA);
}
#else
vec4 fs_main(ivec2 p, int plane) {
    vec2 pair = texel_of(stored, p.x, p.y >> 1, plane - first_plane).xy;
    float mean = operand(size / 2, plane - first_plane).x;
    return vec4(valid(mean) ? ((p.y & 1) == 0 ? pair.x : pair.y) + mean : NO_DATA);
}
#endif
