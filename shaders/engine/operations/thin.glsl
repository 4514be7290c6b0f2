// Every 2^level-th pixel of an image.

#include "operand.glsl"

uniform int level;

vec4 fs_main(ivec2 p, int plane) { return operand(p << level, plane); }
