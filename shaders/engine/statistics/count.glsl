// Counts the values by digit DIGIT of their keys, in shared memory first. Digit 0 also finds the extremes
// and the totals, and "digit" -1 finds those alone.

#include "walk.glsl"
#include "state.glsl"

const uint BINS = DIGIT < 0 ? 2u * THREADS : DIGIT == 0 ? 2048u : DIGIT == 1 ? 4096u : 2048u;
shared uint bins[BINS];
shared uint merged[4];
uvec4 own = uvec4(0u); // for digit 2, the two inverted_above; otherwise the first four fields of the state
uvec2 prefix;

// Neighbours mostly share their first digit, and atomics on one bin wait for each other, so they go in streaks.
uint streak_bin = 0u, streak_start = 0u;

void end_streak() {
    atomicAdd(bins[streak_bin], own.z - streak_start);
    streak_start = own.z;
}

void take(float v) {
    uint key = key_of(v);
#if DIGIT <= 0
    if (valid(v)) {
        if (DIGIT == 0 && key >> 21 != streak_bin) {
            end_streak();
            streak_bin = key >> 21;
        }
        own.xyz = uvec3(max(own.x, ~key), max(own.y, key), own.z + 1u);
    }
    if (DIGIT < 0) own.w += uint(missing(v));
#elif DIGIT == 1
    // No finite value shares its first digit with NaN or infinity. Two equal prefixes share the first bins.
    if (key >> 21 == prefix[0] || key >> 21 == prefix[1])
        atomicAdd(bins[(key >> 21 == prefix[0] ? 0u : 2048u) + (key >> 10 & 2047u)], 1u);
#else
    for (uint t = 0u; t < 2u; ++t) {
        if (key >> 10 == prefix[t]) atomicAdd(bins[t * 1024u + (key & 1023u)], 1u);
        own[t] = max(own[t], key >> 10 > prefix[t] ? ~key : 0u);
    }
#endif
}

#include "select.glsl"

uniform uint closing; // the work groups of this dispatch if it is the digit's last, and else 0
shared bool closes;

void main() {
    uint thread = gl_LocalInvocationIndex;
    for (uint i = thread; i < BINS; i += THREADS) bins[i] = 0u;
    if (thread < 4u) merged[thread] = 0u;
    prefix = uvec2(state.prefix[0], state.prefix[1]);
    barrier();
    walk(DIGIT != 1); // stages and quantising go downwards
    if (DIGIT == 0) end_streak();
#if DIGIT != 1
    atomicMax(merged[0], own.x);
    atomicMax(merged[1], own.y);
#endif
#if DIGIT <= 0
    atomicAdd(merged[2], own.z);
    if (own.w != 0u) atomicAdd(merged[3], own.w);
#endif
    barrier();
    for (uint i = thread; i < BINS; i += THREADS)
        if (bins[i] != 0u) atomicAdd(state.bins[DIGIT == 2 ? (i & 1023u) + (i >> 10) * 2048u : i], bins[i]);
    if (thread == 0u) {
#if DIGIT <= 0
        atomicMax(state.inverted_low, merged[0]);
        atomicMax(state.high, merged[1]);
        atomicAdd(state.finite, merged[2]);
        atomicAdd(state.holes, merged[3]);
#elif DIGIT == 2
        atomicMax(state.inverted_above[0], merged[0]);
        atomicMax(state.inverted_above[1], merged[1]);
#endif
    }
    // The group that finishes last selects, which spares a dispatch.
    memoryBarrierBuffer();
    barrier();
    if (thread == 0u) closes = closing > 0u && atomicAdd(state.closed[max(DIGIT, 0)], 1u) == closing - 1u;
    barrier();
    if (closes) {
        memoryBarrierBuffer();
        select_bins();
    }
}
