// The vertex shader of the hardware rasteriser.
#include "../engine/common.glsl"
#include "skin.glsl"

layout(location = 0) in vec3 coarse;
layout(location = 1) in vec3 fine; // what float32 dropped
layout(location = 2) in float given;
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;

uniform vec3 pivot_coarse, pivot_fine;
uniform mat3 rotation;
uniform mat4 projection;

out vec3 point;
out vec2 value; // and above 0 where a corner has none

void main() {
#if SKINNED
    point = rotation * (skinned(coarse, joints, weights) - pivot_coarse - pivot_fine);
#else
    precise vec3 from_pivot = (coarse - pivot_coarse) + (fine - pivot_fine);
    point = rotation * from_pivot;
#endif
    value = valid(given) ? vec2(given, 0.0) : vec2(0.0, 1.0);
    gl_Position = projection * vec4(point, 1.0);
}
