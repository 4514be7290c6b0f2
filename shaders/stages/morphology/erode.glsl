// Erosion: the least value in a square.
// Bright things shrink.
// Reference: scipy.ndimage.grey_erosion.
// offset: keeps
uniform int size = 3; // min=1 max=999 slider=3,301 log odd unit=px "The side of the square"
uniform int operations; // = 1

bool dilates(int operation) { return false; }

float from_last(float original, float result) { return result; }

#include <extremes.glsl>
