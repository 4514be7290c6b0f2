// Poses and projects each vertex. Doubles keep the sub-pixel position of any vertex in any raster.
#include "corner.glsl"
#include "items.glsl"
#include "skin.glsl"

struct Influence { uvec4 joints; vec4 weights; };

layout(std430, binding = 0) readonly buffer Positions { vec2 positions[]; }; // xyz, then what float32 dropped
layout(std430, binding = 1) writeonly buffer Corners { ivec4 corners[]; };
layout(std430, binding = 2) readonly buffer Camera { dvec4 rows[4]; };
#if SKINNED
layout(std430, binding = 3) readonly buffer Influences { Influence influences[]; };
#endif

void main() {
    int i = item();
    if (i >= slice.y) return;
    vec3 coarse = vec3(positions[3 * i], positions[3 * i + 1].x);
    vec3 fine = vec3(positions[3 * i + 1].y, positions[3 * i + 2]);
#if SKINNED
    coarse = skinned(coarse, influences[i].joints, influences[i].weights);
    fine = vec3(0.0);
#endif
    precise dvec4 position = dvec4(dvec3(coarse) + dvec3(fine), 1.0);
    precise dvec4 point =
        dvec4(dot(rows[0], position), dot(rows[1], position), dot(rows[2], position), dot(rows[3], position));
    vec3 rounded = vec3(point.xyz);
    if (!(valid(rounded.x) && valid(rounded.y) && valid(rounded.z)))
        corners[i] = ivec4(0, 0, 0, INVALID);
    else if (point.w < lens.z || max(abs(point.x), abs(point.y)) > GUARD * point.w)
        corners[i] = ivec4(floatBitsToInt(rounded), OUTSIDE);
    else
        corners[i] = project(point);
}
