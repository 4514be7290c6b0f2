// The fragment shader of the hardware rasteriser. It writes one channel.
#include "../engine/common.glsl"
#include "outputs.glsl"

in vec3 point;
in vec2 value;
out float result;

uniform vec3 lens;
uniform int first_triangle;
uniform int channel;

void main() {
#if OUTPUT == VALUE
    result = value.y != 0.0 ? NO_DATA : value.x;
#elif OUTPUT == NORMALS
    vec3 sight = vec3(point.xy * lens.y, lens.y * point.z - lens.x);
    result = normal_of(dFdx(point), dFdy(point), sight)[channel];
#elif OUTPUT == TRIANGLE
    result = float(first_triangle + gl_PrimitiveID);
#else
    result = measured(point.z);
#endif
}
