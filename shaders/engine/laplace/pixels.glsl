// The passes of operations/laplace.py that read the image. The solver sees a value as (value - scaling.x) / scaling.y.

#include "blocks.glsl"

uniform sampler2DArray image, state; // the state is (solution, search direction)
uniform ivec4 place;
uniform ivec3 plane_size; // its width, its height and its number
uniform vec2 scaling;

bool inside(ivec2 q) { return all(lessThan(uvec2(q), uvec2(plane_size.xy))); }
float value_at(ivec2 q) { return fs_texel(image, place, clamp(q, ivec2(0), plane_size.xy - 1), plane_size.z).x; }
bool unknown(ivec2 q) { return inside(q) && !valid(value_at(q)); }
float solution_at(ivec2 q) { return stored_at(state, texel_of(slots, size, q)).x; }

#if SURVEY
// For each block: how many of its pixels are unknown. Beyond the edge the nearest pixel counts.
vec4 fs_main(ivec2 block, int plane) {
    int count = 0;
    for (int i = 0; i < 64; ++i) count += int(!valid(value_at(block * 8 + ivec2(i & 7, i >> 3))));
    return vec4(count);
}
#elif EQUATIONS
vec4 fs_main(ivec2 texel, int plane) {
    ivec2 q = cell_of(texel);
    float neighbours = 0.0, known = 0.0;
    for (int k = 0; k < 4; ++k) {
        neighbours += float(inside(q + STEPS[k]));
        known += float(inside(q + STEPS[k]) && !unknown(q + STEPS[k]));
    }
    return unknown(q) ? vec4(1.0 / max(neighbours, 1.0), unknown(q + STEPS[0]), unknown(q + STEPS[1]), known) : vec4(0.0);
}
#elif RIM
// For each row of a block: the highest of scaling.x times the known values beside unknown ones, in the last component.
vec4 fs_main(ivec2 row, int plane) {
    ivec2 first = cell_of(ivec2(8 * row.x, row.y));
    float most = -3.4e38;
    int holes = 0;
    for (int x = 0; x < 8; ++x) holes |= int(unknown(first + ivec2(x, 0))) << x;
    for (; holes != 0; holes &= holes - 1) {
        for (int k = 0; k < 4; ++k) {
            float v = value_at(first + ivec2(findLSB(holes), 0) + STEPS[k]);
            most = valid(v) ? max(most, scaling.x * v) : most;
        }
    }
    return vec4(0.0, 0.0, 0.0, most);
}
#elif RESIDUAL
vec4 fs_main(ivec2 texel, int plane) {
    ivec2 q = cell_of(texel);
    if (!unknown(q)) return vec4(0.0);
    float own = stored_at(state, texel).x, sum = 0.0;
    for (int k = 0; k < 4; ++k) {
        ivec2 next = q + STEPS[k];
        float v = value_at(next);
        precise float rise = (valid(v) ? (0.5 * v - 0.5 * scaling.x) / (0.5 * scaling.y) : solution_at(next)) - own;
        sum += inside(next) ? rise : 0.0;
    }
    return vec4(sum);
}
#else
// The result. The exact solution lies within the rim's values, so this one is kept there.
vec4 fs_main(ivec2 q, int plane) {
    float v = value_at(q);
    return vec4(missing(v) ? scaling.x + scaling.y * clamp(solution_at(q), -1.0, 1.0) : v);
}
#endif
