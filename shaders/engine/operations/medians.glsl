// The passes of graph/operations/medians.py. Each row has two searches, for its lower and its upper middle value.
// A search's state is the 16 high and the 16 low bits so far, the rank that is left, and the number of values.

#include "operand.glsl"

uniform sampler2DArray state, counts;
uniform ivec3 rows; // their width, the invocations that share one, and the first
uniform int digit;
uniform vec2 mapping;

vec4 state_of(int search, int row, int plane) { return digit == 0 ? vec4(0.0) : texel_of(state, search, row, plane); }
uint bits_of(vec4 known) { return uint(known.x) << 16 | uint(known.y); }

#if STEP == 0
// How many of every rows.y-th value have the digits so far, by their next digit.
vec4 fs_main(ivec2 p, int plane) {
    uint shift = uint(28 - 4 * digit), wanted = bits_of(state_of(p.x & 1, p.y, plane)) >> shift;
    uvec4 found = uvec4(0u);
    for (int x = p.x >> 1; x < rows.x; x += rows.y) {
        float v = operand(ivec2(x, rows.z + p.y), plane).x;
        uint bits = floatBitsToUint(v), next = ((bits ^ (uint(int(bits) >> 31) | 0x80000000u)) >> shift) ^ wanted;
        found += uvec4(equal(uvec4(next >> 2), uvec4(0u, 1u, 2u, 3u))) * (uint(valid(v)) << 6u * (next & 3u));
    }
    return vec4(found);
}
#elif STEP == 1
vec4 fs_main(ivec2 p, int plane) {
    uvec4 totals[4] = uvec4[](uvec4(0u), uvec4(0u), uvec4(0u), uvec4(0u));
    for (int share = 0; share < rows.y; ++share) {
        uvec4 found = uvec4(texel_of(counts, 2 * share + p.x, p.y, plane));
        for (int k = 0; k < 4; ++k) totals[k] += found >> uint(6 * k) & 63u;
    }
    vec4 known = state_of(p.x, p.y, plane);
    uint count = digit == 0 ? uint(dot(vec4(totals[0] + totals[1] + totals[2] + totals[3]), vec4(1.0))) : uint(known.w);
    uint rank = digit == 0 ? (max(count, 1u) - 1u + uint(p.x)) / 2u : uint(known.z), through = 0u, before = 0u, next = 0u;
    for (int k = 0; k < 15; ++k) {
        through += totals[k & 3][k >> 2];
        before = through <= rank ? through : before;
        next += uint(through <= rank);
    }
    uint bits = bits_of(known) | next << uint(28 - 4 * digit);
    return vec4(bits >> 16, bits & 0xffffu, rank - before, count);
}
#else
float found(int search, int row, int plane) {
    vec4 known = texel_of(state, search, row, plane);
    uint bits = bits_of(known);
    return known.w > 0.0 ? uintBitsToFloat(bits ^ (~uint(int(bits) >> 31) | 0x80000000u)) * mapping.x + mapping.y : NO_DATA;
}

vec4 fs_main(ivec2 p, int plane) {
    return vec4(found(0, p.y - rows.z, plane - first_plane), found(1, p.y - rows.z, plane - first_plane), 0.0, 0.0);
}
#endif
