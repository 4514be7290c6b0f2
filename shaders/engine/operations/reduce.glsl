// Merges up to 16×16 texels into one. They lie a whole result apart, so that neighbours read neighbours.
// The last pass lays the planes side by side. Of a plane's finite values, the result has:
//   MEAN      their mean and their number
//   EXTREMES  minus the lowest; the highest; 1 if any value is not finite; and minus what is a usual size: the least,
//             other than 0, that is the largest in any group of the first pass
//   PEAK      the highest, its column and its row

#include "operand.glsl"

uniform ivec4 sizes; // of what is read, and of the result
uniform ivec2 corner;
uniform bool last;

const float HUGE = 3.4e38;

#if MEAN
// Small differences from the first value are summed, so a constant stays exact and nothing overflows.
const vec4 START = vec4(0.0);
vec4 of_value(float v, ivec2 q) { return valid(v) ? vec4(v, 1.0, 0.0, 0.0) : START; }
vec4 merged(vec4 sum, vec4 one, float share) {
    sum.z = sum.y > 0.0 ? sum.z : one.x;
    precise float rise = 0.5 * one.x - 0.5 * sum.z;
    return vec4(sum.x + (one.y * share) * rise, sum.y + one.y, sum.zw);
}
vec4 finished(vec4 sum, float share) {
    float rise = sum.x / (max(sum.y, 1.0) * share);
    return vec4(sum.z + rise + rise, sum.y, 0.0, 0.0);
}
#elif EXTREMES
const vec4 START = vec4(-HUGE, -HUGE, 0.0, -HUGE);
vec4 of_value(float v, ivec2 q) { return valid(v) ? vec4(-v, v, START.zw) : vec4(START.xy, 1.0, START.w); }
vec4 merged(vec4 a, vec4 b, float share) { return max(a, b); }
vec4 finished(vec4 a, float share) { return vec4(a.xyz, FIRST == 1 && max(a.x, a.y) > 0.0 ? -max(a.x, a.y) : a.w); }
#else
const vec4 START = vec4(-HUGE, 0.0, 0.0, 0.0);
vec4 of_value(float v, ivec2 q) { return valid(v) ? vec4(v, q, 0.0) : START; }
vec4 merged(vec4 a, vec4 b, float share) { return b.x > a.x ? b : a; }
vec4 finished(vec4 a, float share) { return a; }
#endif

vec4 fs_main(ivec2 p, int plane) {
    if (last) { plane = p.x / sizes.z; p.x %= sizes.z; }
    float share = FIRST == 1 ? 1.0 / 256.0 : 1.0 / 1073741824.0; // over the most pixels that it can stand for
    vec4 result = START;
    for (int y = p.y; y < sizes.y; y += sizes.w) {
        vec4 row[16];
        for (int i = 0; i < 16; ++i) row[i] = operand(corner + ivec2(min(p.x + i * sizes.z, sizes.x - 1), y), plane);
        for (int i = 0; i < 16; ++i) {
            ivec2 q = ivec2(p.x + i * sizes.z, y);
            result = merged(result, q.x >= sizes.x ? START : FIRST == 1 ? of_value(row[i].x, q) : row[i], share);
        }
    }
    return finished(result, share);
}
