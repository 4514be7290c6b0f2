// The lowest and the highest of each cell, at its own level and at all finer ones in the atlas.
// They are swapped where the atlas lacks the cell's four children. A cell with only holes has EMPTY for both.

uniform sampler2DArray heights, finer; // finer: the children's bounds, unless they are of the FINEST level
uniform ivec4 shifts;                  // into the heights: of this level, and of the children's
uniform ivec4 place, children;

const float EMPTY = 8.0;

void add(inout vec2 ends, ivec2 q) {
    float h = fs_fetch(heights, ivec3(q, 0)).x;
    ends = missing(h) ? ends : vec2(min(ends.x, h), max(ends.y, h));
}

vec4 fs_main(ivec2 p, int plane) {
    vec2 ends = vec2(EMPTY, -EMPTY);
    bool divides = all(greaterThanEqual(2 * p, children.xy)) && all(lessThan(2 * p + 1, children.zw));
    ivec2 child = clamp(2 * p, children.xy, children.zw - 2);
#if FINEST
    for (int k = 0; k < 9; ++k) add(ends, child - 1 + ivec2(k % 3, k / 3) + shifts.zw);
#else
    for (int k = 0; k < 4; ++k) {
        vec2 its = fs_texel(finer, place, child + ivec2(k & 1, k >> 1), 0).xy;
        ends = its.x == EMPTY ? ends : vec2(min(ends.x, min(its.x, its.y)), max(ends.y, max(its.x, its.y)));
    }
#endif
    ends = divides ? ends : vec2(EMPTY, -EMPTY);
    for (int k = 0; k < 4; ++k) add(ends, p - ivec2(k & 1, k >> 1) + shifts.xy);
    vec2 padded = ends + vec2(-1e-6, 1e-6);
    return ends.x > ends.y ? vec4(EMPTY) : divides ? padded.xyxy : padded.yxyx;
}
