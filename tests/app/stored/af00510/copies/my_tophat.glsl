// White top-hat: keeps only bright things smaller than a square.
// The input less its opening, which takes an uneven background away.
// Reference: scipy.ndimage.white_tophat.
// offset: removes
uniform int size = 31;  // min=3 max=999 slider=3,301 log odd unit=px "The side of the square: larger than what is to stay"
uniform int operations; // = 2

#include <morphology.glsl>

bool dilates(int operation) { return operation == 1; }

float process(ivec2 p) {
    float centre = original(p), opened = morphed(p, centre);
    return iteration == iterations - 1 && valid(centre) ? centre - opened : opened;
}
