// Each work group's count, mean and sum of squared deviations, for the host to merge in float64.
// Values are first moved towards zero and scaled by the extremes, so that neither a large mean nor
// values near the end of float32 spoil the sums.

#include "walk.glsl"
#include "state.glsl"

layout(std430, binding = 1) writeonly buffer Moments { vec4 moments[]; };
shared vec3 partial[THREADS];
float pivot, unit;
vec3 own = vec3(0.0);

vec3 merged(vec3 a, vec3 b) {
    float count = a.x + b.x, share = b.x / max(count, 1.0), apart = b.y - a.y;
    return vec3(count, a.y + apart * share, a.z + b.z + apart * apart * a.x * share);
}

void take(float v) {
    precise float moved = v - pivot;
    if (valid(v)) own = merged(own, vec3(1.0, moved * unit, 0.0));
}

void main() {
    float low = value_of(~state.inverted_low), high = value_of(state.high);
    int exponent;
    pivot = state.finite == 0u ? 0.0 : clamp(0.0, low, high);
    frexp(state.finite == 0u ? 1.0 : max(high - pivot, pivot - low), exponent);
    unit = ldexp(1.0, clamp(-exponent, -120, 120));
    walk(false);
    uint thread = gl_LocalInvocationIndex;
    partial[thread] = own;
    for (uint reach = THREADS / 2u; reach > 0u; reach /= 2u) {
        barrier();
        if (thread < reach) partial[thread] = merged(partial[thread], partial[thread + reach]);
    }
    if (thread != 0u) return;
    uvec3 group = gl_WorkGroupID, groups = gl_NumWorkGroups;
    moments[(group.z * groups.y + group.y) * groups.x + group.x] = vec4(partial[0], 0.0);
    if (group == uvec3(0u)) {
        state.pivot = pivot;
        state.unit = unit;
    }
}
