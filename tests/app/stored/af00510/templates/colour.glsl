// A formula for each pixel's colour.

#include <colour_spaces.glsl> // luminance, sRGB, HSV, XYZ and Lab
#include <nodata.glsl>

uniform float saturation = 1.5;          // min=0 max=4
uniform vec3 tint = vec3(1.0, 1.0, 1.0); // "Multiplies each channel"

// Returning a vec3 makes the result colour. A single channel comes in as grey.
vec3 process(ivec2 p) {
    vec3 c = colour_at(p);
    if (!all_valid(c)) return c;
    return tint * mix(vec3(luminance(c)), c, saturation);
}
