// Opening: removes bright things smaller than a square.
// An erosion and then a dilation.
// Reference: scipy.ndimage.grey_opening.
// offset: keeps
uniform int size = 5; // min=1 max=999 slider=3,301 log odd unit=px "The side of the square"
uniform int operations; // = 2

bool dilates(int operation) { return operation == 1; }

float from_last(float original, float result) { return result; }

#include <extremes.glsl>
