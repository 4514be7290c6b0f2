// White top-hat: keeps only bright things smaller than a square.
// The input less its opening, which takes an uneven background away.
// Reference: scipy.ndimage.white_tophat.
// offset: removes
uniform int size = 31;  // min=3 max=999 slider=3,301 log odd unit=px "The side of the square: larger than what is to stay"
uniform int operations; // = 2

bool dilates(int operation) { return operation == 1; }

float from_last(float original, float result) { return original - result; }

#include <extremes.glsl>
