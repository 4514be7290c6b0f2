// The passes of the conjugate gradients of operations/laplace.py. r is the residual, z the cycle's correction for it,
// d the last search direction, and A the equations.

#include "blocks.glsl"

uniform sampler2DArray equations, residuals, corrections, state, rows;
uniform vec2 lengths;    // of the step along the new direction, and of the last direction within that
uniform ivec2 row_count; // the size of `rows`

#if PRODUCTS
// For each row of a block: r·z, z·Az, d·Az and the largest |z|.
vec4 fs_main(ivec2 row, int plane) {
    vec4 sums = vec4(0.0);
    int unknowns = 0; // found first, so that neighbouring invocations work on theirs at the same time
    for (int x = 0; x < 8; ++x) unknowns |= int(stored_at(equations, ivec2(8 * row.x + x, row.y)).x != 0.0) << x;
    for (; unknowns != 0; unknowns &= unknowns - 1) {
        ivec2 texel = ivec2(8 * row.x + findLSB(unknowns), row.y), q = cell_of(texel);
        vec4 own = stored_at(equations, texel);
        float z = stored_at(corrections, texel).x, image = own.w * z;
        for (int k = 0; k < 4; ++k) {
            ivec2 next = texel_of(slots, size, q + STEPS[k]);
            image += link(own, stored_at(equations, next), k) * (z - stored_at(corrections, next).x);
        }
        sums.xyz += vec3(stored_at(residuals, texel).x * z, z * image, stored_at(state, texel).y * image);
        sums.w = max(sums.w, abs(z));
    }
    return sums;
}
#elif TOTALS
// Of 32 rows: the sums of three components, and the largest of the last.
vec4 fs_main(ivec2 p, int plane) {
    vec4 totals = vec4(0.0, 0.0, 0.0, -3.4e38);
    for (int y = 32 * p.y; y < min(32 * p.y + 32, row_count.y); ++y) {
        vec4 row = stored_at(rows, ivec2(p.x, y));
        totals = vec4(totals.xyz + row.xyz, max(totals.w, row.w));
    }
    return totals;
}
#elif START
vec4 fs_main(ivec2 texel, int plane) { return vec4(0.0); }
#else
vec4 fs_main(ivec2 texel, int plane) {
    vec2 before = stored_at(state, texel).xy;
    float direction = stored_at(corrections, texel).x + lengths.y * before.y;
    return vec4(before.x + lengths.x * direction, direction, 0.0, 0.0);
}
#endif
