// One Stockham stage of radix POINTS, which is usually the whole transform. LANES invocations share each of a work
// group's LINES. They hold its values in registers, and exchange first the real and then the imaginary parts, so
// that 16 KiB serve 4,096 points and several groups fit a core. graph/operations/butterflies.py writes `transform`.

#pragma optionNV(inline all)
#include "line.glsl"

layout(local_size_x = MEMBERS) in;
layout(rg32f, binding = 0) writeonly uniform image2DArray target;
uniform ivec3 lines; // how many there are each way
uniform int first_group;

shared float exchange[POINTS * uint(LINES) + 31u & ~31u];
uint lane, line;
ivec3 start;
int butterfly; // of this stage, within its period

// Neighbouring invocations must read neighbouring texels, and strides of 16 must not meet in one bank.
#if AXIS == 0 && defined(WHOLE)
const bool ACROSS = false;
#else
const bool ACROSS = true;
#endif
uint spread(uint i) { return i ^ (i >> 4 & 31u); }
#define SHARED(i) exchange[spread(ACROSS ? (i) * uint(LINES) + line : line * POINTS + (i))]

#ifdef WHOLE
#define APART 1
#define DONE 1
#else
#define APART (stage.x / int(POINTS))
#define DONE stage.y
#endif

vec2 root(uint k) { return fs_entry(roots, int(k) * APART).xy; }

vec2 loaded(uint i) {
    vec2 v = taken(start, butterfly + int(i) * APART);
    return DONE == 1 ? v : times(v, fs_entry(roots, butterfly % DONE * int(i) * (APART / DONE)).xy);
}

vec2 turned_back(vec2 v, uint i) { return conjugate(times(v, gain_at(start, int(i)))); }

// OpenGL ignores a store beyond the texture, as of Bluestein's padding.
void store(uint k, vec2 v) {
    int i = butterfly / DONE * DONE * int(POINTS) + butterfly % DONE + int(k) * DONE;
    imageStore(target, start + i * ALONG, vec4(given(start, i, v), 0.0, 0.0));
}

void transform();

void main() {
    uint index = gl_LocalInvocationIndex;
    lane = ACROSS ? index / uint(LINES) : index % uint(LANES);
    line = ACROSS ? index % uint(LINES) : index / uint(LANES);
    // Idle lines repeat the last.
    uvec3 count = uvec3(lines);
    uint own = min((uint(first_group) + gl_WorkGroupID.x) * uint(LINES) + line, count.x * count.y * count.z - 1u);
    start = ivec3(own % count.x, own / count.x % count.y, own / (count.x * count.y));
    butterfly = start[AXIS] % APART;
    start[AXIS] = start[AXIS] / APART * stage.x;
    transform();
}
