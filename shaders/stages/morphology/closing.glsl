// Closing: fills dark things smaller than a square.
// A dilation and then an erosion.
// Reference: scipy.ndimage.grey_closing.
// offset: keeps
uniform int size = 5; // min=1 max=999 slider=3,301 log odd unit=px "The side of the square"
uniform int operations; // = 2

bool dilates(int operation) { return operation == 0; }

float from_last(float original, float result) { return result; }

#include <extremes.glsl>
