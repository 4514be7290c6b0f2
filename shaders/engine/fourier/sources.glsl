// What a transform's first pass reads. `source` gives the value that lies i along the axis from `start`, the first
// texel of a period. What follows from `start` alone is worked out once for all of an invocation's reads.

#include "complex.glsl"
#include "../operations/kernel.glsl"

#ifndef AXIS
#define AXIS 0
#endif
const ivec3 ALONG = ivec3(AXIS == 0, AXIS == 1, AXIS == 2);

uniform sampler2DArray stored, means;
uniform ivec2 size; // of the real image
uniform ivec3 periods;

#if defined(STORED)
vec2 source(ivec3 start, int i) { return fs_fetch(stored, start + i * ALONG).xy; }

#elif defined(ROWS) // two rows of a real image, less its mean
vec2 source(ivec3 start, int i) {
    vec2 v = vec2(operand(ivec2(i, 2 * start.y), start.z).x, operand(ivec2(i, min(2 * start.y + 1, size.y - 1)), start.z).x);
    precise vec2 rise = 0.5 * v - 0.5 * texel_of(means, start.z, 0, 0).x;
    return vec2(valid(v.x) ? rise.x : 0.0, valid(v.y) ? rise.y : 0.0);
}

#elif defined(COLUMNS) // one of those rows' transforms, which is the pair's even or odd part
vec2 source(ivec3 start, int i) {
    vec2 own = texel_of(stored, start.x, i >> 1, start.z).xy;
    vec2 mirrored = conjugate(texel_of(stored, start.x == 0 ? 0 : size.x - start.x, i >> 1, start.z).xy);
    return (i & 1) == 0 ? own + mirrored : quarter(own - mirrored);
}

#elif defined(COLUMNS_BACK) // the part of a centred spectrum that makes real values, less its mean
vec2 wave(ivec2 k, int plane) {
    k += size / 2;
    vec2 v = operand(k + size * (ivec2(lessThan(k, ivec2(0))) - ivec2(greaterThanEqual(k, size))), plane).xy;
    return valid(v.x) && valid(v.y) ? 0.5 * v : vec2(0.0);
}

vec2 source(ivec3 start, int i) {
    ivec2 k = ivec2(start.x, i);
    return k == ivec2(0) ? vec2(0.0) : wave(k, start.z) + conjugate(wave(-k, start.z));
}

#elif defined(ROWS_BACK) // two rows' transforms as one
vec2 source(ivec3 start, int i) {
    int k = min(i, size.x - i);
    vec2 side = vec2(1.0, k == i ? 1.0 : -1.0);
    vec2 odd = texel_of(stored, k, min(2 * start.y + 1, size.y - 1), start.z).xy;
    return side * texel_of(stored, k, 2 * start.y, start.z).xy - quarter(side * odd);
}

#elif defined(KERNEL) // times the period's volume, which the forward transforms divide by
vec2 source(ivec3 start, int i) {
    ivec3 j = kernel - 1 - (start + i * ALONG);
    float weight = weight_at(max(j, 0)) * float(periods.x) * float(periods.y) * float(periods.z);
    return vec2(min(j.x, min(j.y, j.z)) < 0 ? 0.0 : weight, 0.0);
}

#elif defined(BLOCKS) // overlapping blocks of an image's upper and lower half, less the pivot; or 1 for their holes
uniform ivec2 corner;
uniform ivec3 span;
uniform float pivot;
uniform bool of_holes;

vec2 source(ivec3 start, int i) {
    ivec3 q = start - start / periods * (kernel - 1) + i * ALONG, last = span + kernel - 2;
    ivec2 rows = min(q.y + ivec2(0, (span.y + 1) / 2), last.y) + corner.y - lead.y;
    int column = inside(min(q.x, last.x) + corner.x - lead.x, bounds.x), plane = plane_beside(0, min(q.z, last.z) - lead.z);
    vec2 v = vec2(value_at(ivec3(column, inside(rows.x, bounds.y), plane)), value_at(ivec3(column, inside(rows.y, bounds.y), plane)));
    precise vec2 rise = of_holes ? vec2(0.0) : v - pivot;
    return vec2(valid(v.x) ? rise.x : float(of_holes), valid(v.y) ? rise.y : float(of_holes));
}
#endif
