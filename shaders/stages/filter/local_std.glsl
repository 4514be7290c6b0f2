// The standard deviation within a square: a measure of texture or noise.
// It divides by the number of pixels, as numpy.std does. A large mean costs no precision.
// Reference: scipy.ndimage.uniform_filter of the values and their squares, in float64.
// offset: removes
uniform int size = 5; // min=3 max=999 slider=3,301 log odd unit=px "The side of the square"
uniform int run_length; // = 8
const bool WANTS_DEVIATION = true;

#include <spread.glsl>

#define STORED vec4
vec4 stored(vec4 group) { return group; }
vec4 restored(vec4 group) { return group; }

float from_square(float centre, vec4 square) { return 4.0 * square.z; }

#include <windows.glsl>
