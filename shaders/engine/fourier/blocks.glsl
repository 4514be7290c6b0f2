// The last pass of a convolution by FFT: takes each pixel from the block that has all of its neighbours.

#include "../operations/kernel.glsl"

uniform sampler2DArray sums, lost;
uniform ivec2 corner;
uniform ivec3 span, periods;
uniform float pivot;

vec4 fs_main(ivec2 p, int plane) {
    ivec3 q = ivec3(p - corner, (plane - first_plane) / plane_step);
    bool lower = 2 * q.y >= span.y;
    q.y -= lower ? (span.y + 1) / 2 : 0;
    q += (ivec3(uvec3(q) / uvec3(periods - kernel + 1)) + 1) * (kernel - 1);
    vec2 sum = fs_fetch(sums, q).xy;
#if HOLES
    vec2 left_out = fs_fetch(lost, q).xy;
    float centre = operand(p, plane - first_plane).x;
    return vec4(convolved(centre, pivot, lower ? sum.y : sum.x, lower ? left_out.y : left_out.x));
#else
    return vec4(convolved(pivot, pivot, lower ? sum.y : sum.x, 0.0));
#endif
}
