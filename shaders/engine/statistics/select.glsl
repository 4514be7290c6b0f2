// Finds the bin that holds each percentile's rank, once all is counted. After the last digit it writes
// (low, high, minimum, maximum), where the display pass reads them. The work group's own bins serve for its sums.

layout(rgba32f, binding = 0) writeonly uniform image2DArray result;
uniform uvec4 shares; // two 64-bit fractions, high word first

const uint EACH = 2048u / THREADS; // bins
shared uint found[2], next[2];

// For each percentile, the values up to the end of a thread's bins.
uvec2 sum_to(uint thread) { return uvec2(bins[thread], bins[THREADS + thread]); }

void set_sum(uint thread, uvec2 sum) {
    bins[thread] = sum.x;
    bins[THREADS + thread] = sum.y;
}

// The whole and the fractional part of share * (count - 1).
uvec2 position(uvec2 share, uint count) {
    uint whole, part, carried, dropped, carry;
    umulExtended(count - 1u, share.x, whole, part);
    umulExtended(count - 1u, share.y, carried, dropped);
    part = uaddCarry(part, carried, carry);
    return uvec2(whole + carry, part);
}

float percentile(uint t) {
    float a = value_of(found[t]), b = value_of(next[t]), f = state.fraction[t];
    if (f == 0.0 || found[t] == next[t]) return a;
    return f < 0.5 ? a + 2.0 * (f * (0.5 * b - 0.5 * a)) : b - 2.0 * ((1.0 - f) * (0.5 * b - 0.5 * a));
}

void select_bins() {
    uint thread = gl_LocalInvocationIndex, first = EACH * thread;
    vec2 extremes = vec2(value_of(~state.inverted_low), value_of(state.high));
#if DIGIT >= 0
    uvec2 rank = uvec2(state.rank[0], state.rank[1]);
#if DIGIT == 0
    uvec2 low = position(shares.xy, state.finite), high = position(shares.zw, state.finite);
    rank = uvec2(low.x, high.x);
    if (thread < 2u) state.fraction[thread] = float(thread == 0u ? low.y : high.y) / 4294967296.0;
#endif
    uvec2 counts[EACH], own = uvec2(0u);
    uint second = DIGIT < 2 && prefix[0] == prefix[1] ? first : first + 2048u;
    for (uint k = 0u; k < EACH; ++k) own += counts[k] = uvec2(state.bins[first + k], state.bins[second + k]);
    set_sum(thread, own);
    if (thread < 2u) next[thread] = ~state.inverted_above[thread];
    barrier();
    for (uint reach = 1u; reach < THREADS; reach *= 2u) {
        uvec2 before = thread >= reach ? sum_to(thread - reach) : uvec2(0u);
        barrier();
        set_sum(thread, sum_to(thread) + before);
        barrier();
    }
    uvec2 below = sum_to(thread) - own;
    for (uint k = 0u; k < EACH; ++k) {
        for (uint t = 0u; t < 2u; ++t) {
            uint key = prefix[t] << (DIGIT == 2 ? 10 : 11) | (first + k);
            if (rank[t] >= below[t] && rank[t] - below[t] < counts[k][t]) {
                found[t] = state.prefix[t] = key;
                state.rank[t] = rank[t] - below[t];
            }
            if (rank[t] + 1u >= below[t] && rank[t] + 1u - below[t] < counts[k][t]) next[t] = key;
            state.bins[t * 2048u + first + k] = 0u;
        }
        below += counts[k];
    }
    barrier();
#endif
    if (thread != 0u) return;
#if DIGIT == 2
    imageStore(result, ivec3(0), state.finite == 0u ? vec4(NO_DATA) : vec4(percentile(0u), percentile(1u), extremes));
#elif DIGIT < 0
    imageStore(result, ivec3(0), state.finite == 0u ? vec4(NO_DATA) : extremes.xyxy);
#endif
}
