// The passes of graph/operations/fitting.py. Before the last, a texel stands for a band of rows of one column.

#include "operand.glsl"

// Chebyshev's polynomials 1 to 4 of each row, in two parts, and 5 to 8; each column's factors of the first four,
// in two parts, and its constant in two.
uniform sampler2DArray row_terms, column_terms;
uniform ivec2 rows;  // of the image, and of a band
uniform vec2 scales; // to the values that are summed, and back. 0 where there is nothing to fit
uniform vec2 mapping;

struct Column { vec4 high, low, level; };

Column column_at(int x) {
    return Column(texel_of(column_terms, x, 0, 0), texel_of(column_terms, x, 1, 0), texel_of(column_terms, x, 2, 0));
}

// The second part is what float32 cannot hold of the first, by Knuth's sum.
vec2 surface(Column column, vec4 high, vec4 low) {
    precise float exact = dot(column.high, high), sum = column.level.x + exact, taken = sum - column.level.x;
    precise float rest = (column.level.x - (sum - taken)) + (exact - taken);
    return vec2(sum, rest + column.level.y + dot(column.high, low) + dot(column.low, high + low));
}

#if STEP == 0
// The first and the last row with a value, one of those values, and the largest in size.
vec4 fs_main(ivec2 p, int plane) {
    vec4 found = vec4(rows.x, -1.0, 0.0, 0.0);
    for (int y = p.y * rows.y; y < min(rows.x, (p.y + 1) * rows.y); ++y) {
        float v = operand(ivec2(p.x, y), 0).x;
        found = valid(v) ? vec4(min(found.x, float(y)), y, v, max(found.w, abs(v))) : found;
    }
    return found;
}
#elif STEP == 1
// By plane, sums over the valid pixels: of 1, of what the surface leaves, and of its square; of that times the
// polynomials 1 to 4; of those themselves; and of 5 to 8.
vec4 fs_main(ivec2 p, int plane) {
    Column column = column_at(p.x);
    precise vec4 sum = vec4(0.0), lost = vec4(0.0);
    for (int y = p.y * rows.y; y < min(rows.x, (p.y + 1) * rows.y); ++y) {
        float v = operand(ivec2(p.x, y), 0).x;
        vec4 high = texel_of(row_terms, y, plane == 3 ? 2 : 0, 0), low = texel_of(row_terms, y, 1, 0);
        vec2 fitted = surface(column, high, low);
        precise float rest = (v * scales.x - fitted.x) - fitted.y;
        vec4 terms = plane == 0 ? vec4(1.0, rest, rest * rest, 0.0) : plane == 3 ? high : (high + low) * (plane == 1 ? rest : 1.0);
        precise vec4 added = (valid(v) ? terms : vec4(0.0)) - lost, next = sum + added;
        lost = (next - sum) - added;
        sum = next;
    }
    return sum;
}
#else
vec4 fs_main(ivec2 p, int plane) {
    vec2 fitted = surface(column_at(p.x), texel_of(row_terms, p.y, 0, 0), texel_of(row_terms, p.y, 1, 0));
    return scales.y > 0.0 ? vec4(fitted * scales.y * mapping.x + vec2(mapping.y, 0.0), 0.0, 0.0) : vec4(NO_DATA);
}
#endif
