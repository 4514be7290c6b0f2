// The Laplacian: the sum of the four neighbours less four times the pixel.
// A missing neighbour takes the centre's value. After `gaussian` it is a Laplacian of a gaussian.
// Reference: scipy.ndimage.laplace.
// halo: 1
// offset: removes
// result unit: "{value}/pixel^2"

#include <horn.glsl>

float process(ivec2 p) {
    float centre = at(p);
    return valid(centre) ? 8.0 * dot(bends(p, centre), vec2(1.0)) : centre;
}
