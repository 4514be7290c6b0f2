// Dilation: the greatest value in a square.
// Bright things grow.
// Reference: scipy.ndimage.grey_dilation.
// offset: keeps
uniform int size = 3; // min=1 max=999 slider=3,301 log odd unit=px "The side of the square"
uniform int operations; // = 1

bool dilates(int operation) { return true; }

float from_last(float original, float result) { return result; }

#include <extremes.glsl>
