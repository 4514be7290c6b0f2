// What a pass of a transform does to each value on its way in and out. See graph/operations/fft.py.
// The inverse is the forward transform between two conjugations.

#include "sources.glsl"

uniform sampler2DArray roots; // of unity: exp(-2 pi i k / length)
uniform ivec3 stage;          // the length; that of the transforms which earlier passes have made; this one's radix
uniform vec2 turn;            // a factor; and -1 for the inverse, else 1
uniform sampler2DArray gains, chirps, earlier;
uniform int points, chirp;    // Bluestein's: the true length, and where this half's factors begin

vec2 gain_at(ivec3 start, int i) {
#ifdef GAINS
    return fs_fetch(gains, start % periods + i * ALONG).xy;
#else
    return fs_entry(chirps, chirp + stage.x + i).xy;
#endif
}

vec2 taken(ivec3 start, int i) {
#ifdef BEFORE
    vec2 v = times(source(start, min(i, points - 1)), fs_entry(chirps, chirp + i).xy);
#else
    vec2 v = source(start, i);
#endif
#ifdef FILTER_FIRST
    v = times(v, gain_at(start, i));
#endif
    return v * vec2(turn.x, turn.x * turn.y);
}

vec2 given(ivec3 start, int i, vec2 v) {
#ifdef FILTER_WITHIN
    v.y = -v.y;
#else
    v.y *= turn.y;
#endif
#ifdef AFTER
    v = times(v, fs_entry(chirps, chirp + 2 * stage.x + i).xy);
    if (chirp > 0) v += fs_fetch(earlier, start + min(i, points - 1) * ALONG).xy;
#endif
    return v;
}
