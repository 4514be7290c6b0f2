// Box blur: the mean of a square.
// Reference: scipy.ndimage.uniform_filter.
// offset: keeps
uniform int size = 5; // min=1 max=999 slider=3,301 log odd unit=px "The side of the square"

#include <spans.glsl>

// A group of pixels is (half its mean, its share of the square). A sum is (pivot, weighted differences from the
// pivot, share). The pivot is the first group that has pixels, so a large mean costs no digits.

vec2 lone(float v) { return valid(v) ? vec2(0.5 * v, 1.0 / float(size * size)) : vec2(0.0); }

void add(inout vec3 sum, vec2 group) {
    sum.x = sum.z > 0.0 ? sum.x : group.x;
    precise float apart = group.x - sum.x;
    sum.yz += group.y * vec2(apart, 1.0);
}

vec2 mean(vec3 sum) { return sum.z > 0.0 ? vec2(sum.x + sum.y / sum.z, sum.z) : vec2(0.0); }

// pass row_blocks: arm, 0
vec2 row_blocks(ivec2 p) {
    vec3 sum = vec3(0.0);
    for (int k : block) { add(sum, lone(at(p + ivec2(k, 0)))); }
    return mean(sum);
}

// pass rows: reach, 0
vec2 rows(ivec2 p) {
    vec3 sum = vec3(0.0);
    for (int k : blocks) { add(sum, row_blocks_at(p + ivec2(k, 0))); }
    for (int k : singles) { add(sum, lone(at(p + ivec2(k, 0)))); }
    return mean(sum);
}

// pass column_blocks: 0, arm
vec2 column_blocks(ivec2 p) {
    vec3 sum = vec3(0.0);
    for (int k : block) { add(sum, rows_at(p + ivec2(0, k))); }
    return mean(sum);
}

// halo: 0, reach
float process(ivec2 p) {
    vec3 sum = vec3(0.0);
    for (int k : blocks) { add(sum, column_blocks_at(p + ivec2(0, k))); }
    for (int k : singles) { add(sum, rows_at(p + ivec2(0, k))); }
    return valid(at(p)) ? 2.0 * mean(sum).x : at(p);
}
