// The mean and the standard deviation of the valid pixels in a square. Declare the odd `size` before including
// this, and give the pass that calls moments() the halo "0, reach".
//
// A group of pixels is (mean, what float32 rounded off that mean, deviation, count). Groups merge in two
// sweeps. The first finds a rough mean and a scale. The second sums differences from that mean, scaled, so
// that a large mean costs no digits and no square overflows. Values are quartered for the same reason.

#include <spans.glsl>

struct Merger { float rough, low, high, count, gain, sum, squares; };

Merger merger() { return Merger(0.0, INFINITY, -INFINITY, 0.0, 0.0, 0.0, 0.0); }

vec4 lone(float v) { return valid(v) ? vec4(0.25 * v, 0.0, 0.0, 1.0) : vec4(0.0); }

void survey(inout Merger m, vec4 group) {
    m.rough += group.x * (group.w * (1.0 / float(size * size)));
    m.count += group.w;
    m.low = min(m.low, group.w > 0.0 ? group.x - group.z : INFINITY);
    m.high = max(m.high, group.w > 0.0 ? group.x + group.z : -INFINITY);
}

void settle(inout Merger m) {
    if (m.count == 0.0) m.low = m.high = 0.0;
    m.rough = clamp(m.rough * (float(size * size) / max(m.count, 1.0)), m.low, m.high);
    m.gain = 1.0 / clamp(max(m.high - m.low, 1e-7 * abs(m.rough)), 1e-37, 1e37);
}

void gather(inout Merger m, vec4 group) {
    precise float apart = (group.x - m.rough) + group.y;
    vec2 scaled = group.w > 0.0 ? m.gain * vec2(apart, group.z) : vec2(0.0);
    m.sum += group.w * scaled.x;
    m.squares += group.w * dot(scaled, scaled);
}

vec4 merged(Merger m) {
    float count = max(m.count, 1.0), shift = m.sum / count;
    precise float rest = shift / m.gain, mean = m.rough + rest, lost = rest - (mean - m.rough);
    return vec4(mean, lost, sqrt(max(m.squares / count - shift * shift, 0.0)) / m.gain, m.count);
}

// pass row_blocks: arm, 0
vec4 row_blocks(ivec2 p) {
    Merger m = merger();
    for (int k : block) { survey(m, lone(at(p + ivec2(k, 0)))); }
    settle(m);
    for (int k : block) { gather(m, lone(at(p + ivec2(k, 0)))); }
    return merged(m);
}

// pass rows: reach, 0
vec4 rows(ivec2 p) {
    Merger m = merger();
    for (int k : blocks) { survey(m, row_blocks_at(p + ivec2(k, 0))); }
    for (int k : singles) { survey(m, lone(at(p + ivec2(k, 0)))); }
    settle(m);
    for (int k : blocks) { gather(m, row_blocks_at(p + ivec2(k, 0))); }
    for (int k : singles) { gather(m, lone(at(p + ivec2(k, 0)))); }
    return merged(m);
}

// pass column_blocks: 0, arm
vec4 column_blocks(ivec2 p) {
    Merger m = merger();
    for (int k : block) { survey(m, rows_at(p + ivec2(0, k))); }
    settle(m);
    for (int k : block) { gather(m, rows_at(p + ivec2(0, k))); }
    return merged(m);
}

// The mean, what was rounded off it, and the deviation.
vec3 moments(ivec2 p) {
    Merger m = merger();
    for (int k : blocks) { survey(m, column_blocks_at(p + ivec2(0, k))); }
    for (int k : singles) { survey(m, rows_at(p + ivec2(0, k))); }
    settle(m);
    for (int k : blocks) { gather(m, column_blocks_at(p + ivec2(0, k))); }
    for (int k : singles) { gather(m, rows_at(p + ivec2(0, k))); }
    return 4.0 * merged(m).xyz;
}
