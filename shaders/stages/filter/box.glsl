// Box blur: the mean of a square.
// Reference: scipy.ndimage.uniform_filter.
// offset: keeps
uniform int size = 5; // min=1 max=999 slider=3,301 log odd unit=px "The side of the square"
uniform int run_length; // = 16
const bool WANTS_DEVIATION = false;

#include <spread.glsl>

#define STORED vec2
vec2 stored(vec4 group) { return group.xw; }
vec4 restored(vec2 group) { return vec4(group.x, 0.0, 0.0, group.y); }

float from_square(float centre, vec4 square) { return 4.0 * square.x; }

#include <windows.glsl>
