// Calls each documented function of sampling.glsl.
// halo: 3
uniform int call = 0; // choices=bilinear,bicubic
uniform vec2 shift = vec2(0.25, -0.625);

#include <sampling.glsl>

float process(ivec2 p) { return call == call_bilinear ? bilinear(vec2(p) + shift) : bicubic(vec2(p) + shift); }
