// Edge strength: the size of the gradient, per pixel.
// The derivatives are those of a gaussian cut at 4σ, along the rows and then the columns. In each of those two
// passes a missing neighbour takes the centre's value.
// Reference: scipy.ndimage.gaussian_gradient_magnitude.
// offset: removes
// result unit: "{value}/pixel"
uniform float sigma = 1.0; // min=0.5 max=50 log unit=px "How much is smoothed first"
uniform float spread;      // = max(sigma, 0.5)
uniform int reach;         // = int(4 * spread + 0.5)

#include <derivative.glsl>
#include <maths.glsl>

// halo: 0, reach
float process(ivec2 p) {
    float centre = at(p);
    return valid(centre) ? magnitude(derivatives(p, centre)) : centre;
}
