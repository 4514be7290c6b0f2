// The passes of a multigrid cycle of operations/laplace.py. Each level relaxes its red cells and then its black ones on
// the way down, and the other way round on the way up. Only the second relaxation is stored.

#include "blocks.glsl"

#if RISE
#define SLOTS slots
#define SIZE size
#else
#define SLOTS finer_slots
#define SIZE finer_size
#endif

uniform sampler2DArray equations, residuals; // of the target's level on the way up, and else of the finer one
uniform sampler2DArray coarser;              // the coarser level's correction

vec4 equation_at(ivec2 q) { return stored_at(equations, texel_of(SLOTS, SIZE, q)); }

#if COARSEN
// Links between cells count by half, which is right for smooth errors. The link to known values is in series with
// the way to the coarse cell's centre: 0.25 would be right beside a straight rim, and 0.11 around a single pixel.
vec4 fs_main(ivec2 texel, int plane) {
    ivec2 q = 2 * cell_of(texel);
    vec4 a = equation_at(q), b = equation_at(q + ivec2(1, 0)), c = equation_at(q + ivec2(0, 1)), d = equation_at(q + 1);
    float known = a.w + b.w + c.w + d.w;
    float left = equation_at(q - ivec2(1, 0)).y + equation_at(q + ivec2(-1, 1)).y;
    float above = equation_at(q - ivec2(0, 1)).z + equation_at(q + ivec2(1, -1)).z;
    vec3 links = vec3(0.5 * (b.y + d.y), 0.5 * (c.z + d.z), known / (1.0 + 0.15 * known));
    float diagonal = links.x + links.y + links.z + 0.5 * (left + above);
    return vec4(diagonal > 0.0 ? 1.0 / diagonal : 0.0, links);
}
#else
// A black cell, relaxed after its red neighbours have been from zero, and have got the coarser correction.
float black_at(ivec2 q, out vec4 own) {
    ivec2 texel = texel_of(SLOTS, SIZE, q);
    own = stored_at(equations, texel);
    float sum = stored_at(residuals, texel).x;
    for (int k = 0; k < 4; ++k) {
        ivec2 red = texel_of(SLOTS, SIZE, q + STEPS[k]);
        vec4 equation = stored_at(equations, red);
        float value = equation.x * stored_at(residuals, red).x;
#if RISE == 1
        value += stored_at(coarser, texel_of(coarser_slots, coarser_size, (q + STEPS[k]) >> 1)).x;
#endif
        sum += link(own, equation, k) * value;
    }
    return own.x * sum;
}

// What its black neighbours add to a red cell's residual.
float pull_on(ivec2 q, vec4 own) {
    float sum = 0.0;
    for (int k = 0; k < 4; ++k) {
        vec4 equation;
        float black = black_at(q + STEPS[k], equation);
        sum += link(own, equation, k) * black;
    }
    return sum;
}

vec4 fs_main(ivec2 texel, int plane) {
#if RISE // 2 is the coarsest level
    ivec2 q = cell_of(texel);
    vec4 own = stored_at(equations, texel);
    if (own.x * own.w == 1.0 || own.x == 0.0) return vec4(own.x * stored_at(residuals, texel).x); // it has no links
    if (((q.x + q.y) & 1) == 1) return vec4(black_at(q, own));
    return vec4(own.x * (stored_at(residuals, texel).x + pull_on(q, own)));
#else
    ivec2 q = 2 * cell_of(texel);
    float sum = 0.0;
    for (int k = 0; k < 2; ++k) {
        vec4 own = equation_at(q + k);
        if (own.x > 0.0) sum += pull_on(q + k, own);
    }
    return vec4(sum);
#endif
}
#endif
