// The depth test. Core GLSL has no 64-bit atomics, so a triangle's number cannot travel with its depth.
// A first sweep leaves the greatest nearness, and a second the lowest number among the triangles that have
// it. Both are maxima, which no order of arrival can change, and both run the same compiled arithmetic.
#include "key.glsl"

layout(std430, binding = 0) buffer Depths { uint depths[]; };
layout(std430, binding = 1) buffer Owners { uint owners[]; }; // the complement of the number; 0 for none

uniform bool claiming; // this is the second sweep
uniform int pitch;

void plot(ivec2 pixel, float nearness, uint triangle) {
    int at = (pixel.y - cell.y) * pitch + pixel.x - cell.x;
    uint key = key_of(nearness);
    if (!claiming)
        atomicMax(depths[at], key);
    else if (depths[at] == key)
        atomicMax(owners[at], ~triangle);
}
