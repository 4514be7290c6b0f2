// The passes of graph/operations/drift.py.

#include "operand.glsl"
#include "../fourier/complex.glsl"

uniform sampler2DArray stored, moved, means;
uniform vec4 largest;
uniform int planes;
uniform bool adds;
uniform ivec2 size, padded, whole;
uniform vec2 how, shift, fraction; // the shift so far is whole + fraction

#if STEP == 0
vec4 fs_main(ivec2 p, int plane) {
    float sum = adds ? texel_of(stored, p.x, p.y, 0).x : 0.0;
    for (int k = 0; k < planes; ++k) {
        float v = operand(p, k).x;
        precise float rise = 0.5 * v - 0.5 * texel_of(means, k, 0, 0).x;
        sum += valid(v) ? rise / (0.25 * largest[k]) : 0.0;
    }
    return vec4(sum);
}
#elif STEP == 1
// The reference, and the layer moved back by whole pixels. Both fade out towards the edges of what they share.
vec4 fs_main(ivec2 p, int plane) {
    vec2 first = max(vec2(0.0), -shift), span = max(vec2(size) - abs(shift), 1e-3);
    vec2 place = (vec2(p) + 0.5 - first - float(plane) * fraction) / span;
    vec2 fade = smoothstep(0.0, how.x, min(place, 1.0 - place));
    ivec2 q = clamp(p + plane * whole, ivec2(0), size - 1);
    return vec4(fade.x * fade.y * (plane == 0 ? texel_of(stored, q.x, q.y, 0) : texel_of(moved, q.x, q.y, 0)).x);
}
#elif STEP == 2
// The product of their spectra, partly whitened, with the shift so far at the middle. The finest waves are mostly
// noise, and the longest mostly shading, so both count less.
vec4 fs_main(ivec2 p, int plane) {
    ivec2 k = p - padded / 2;
    vec2 f = vec2(k) / vec2(padded), product = vec2(1.0, 0.0);
    for (int side = 0; side < 2; ++side) {
        vec2 wave = 1e6 * texel_of(stored, p.x, p.y, side).xy;
        product = times(product, (side == 0 ? conjugate(wave) : wave) * pow(dot(wave, wave) + 1e-20, -0.5 * how.y));
    }
    float angle = 6.2831853 * dot(f, fraction), square = dot(vec2(k), vec2(k));
    float gain = exp(-19.739209 * dot(f, f)) * square / (square + 16.0);
    return vec4(times(product, vec2(cos(angle), sin(angle))) * (((k.x + k.y) & 1) == 0 ? gain : -gain), 0.0, 0.0);
}
#else
vec4 fs_main(ivec2 p, int plane) { return vec4(shift, 0.0, 0.0); }
#endif
