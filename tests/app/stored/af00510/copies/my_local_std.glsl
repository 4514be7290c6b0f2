// The standard deviation within a square: a measure of texture or noise.
// It divides by the number of pixels, as numpy.std does. A large mean costs no precision.
// Reference: scipy.ndimage.uniform_filter of the values and their squares, in float64.
// offset: removes
uniform int size = 5; // min=3 max=999 slider=3,301 log odd unit=px "The side of the square"

#include <moments.glsl>

// halo: 0, reach
float process(ivec2 p) { return valid(at(p)) ? moments(p).z : at(p); }
