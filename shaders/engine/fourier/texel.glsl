// One texel of one Stockham stage: a polynomial in a root of unity, by Horner's rule.

#include "line.glsl"

vec4 fs_main(ivec2 p, int plane) {
    ivec3 start = ivec3(p, plane);
    int i = start[AXIS] % stage.x, joined = stage.y * stage.z, apart = stage.x / stage.z;
    int first = i / joined * stage.y + i % stage.y;
    start[AXIS] -= i;
    vec2 root = fs_entry(roots, i % joined * (stage.x / joined)).xy, sum = vec2(0.0);
    int k = stage.z;
    do {
        sum = times(sum, root) + taken(start, first + --k * apart);
    } while (k > 0);
    return vec4(given(start, i, sum), 0.0, 0.0);
}
