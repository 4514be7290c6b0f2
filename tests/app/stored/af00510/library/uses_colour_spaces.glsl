// Calls each documented function of colour_spaces.glsl.
uniform int call = 0; // choices=luminance,srgb_to_linear,linear_to_srgb,rgb_to_hsv,hsv_to_rgb,linear_to_xyz,xyz_to_linear,linear_to_lab,lab_to_linear

#include <colour_spaces.glsl>
#include <nodata.glsl>

vec3 process(ivec2 p) {
    vec3 c = colour_at(p);
    if (!all_valid(c)) return vec3(NO_DATA);
    if (call == call_luminance) return vec3(luminance(c));
    if (call == call_srgb_to_linear) return srgb_to_linear(c);
    if (call == call_linear_to_srgb) return linear_to_srgb(c);
    if (call == call_rgb_to_hsv) return rgb_to_hsv(c);
    if (call == call_hsv_to_rgb) return hsv_to_rgb(c);
    if (call == call_linear_to_xyz) return linear_to_xyz(c);
    if (call == call_xyz_to_linear) return xyz_to_linear(c);
    if (call == call_linear_to_lab) return linear_to_lab(c);
    return lab_to_linear(vec3(100.0, 80.0, 80.0) * c - vec3(0.0, 40.0, 40.0));
}
