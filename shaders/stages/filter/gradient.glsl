// Edge strength: the size of the gradient, per pixel.
// The derivatives are those of a gaussian cut at 4σ, along the rows and then the columns. In each of those two
// passes a missing neighbour takes the centre's value.
// Reference: scipy.ndimage.gaussian_gradient_magnitude.
// offset: removes
// result unit: "{value}/pixel"
uniform float sigma = 1.0; // min=0.5 max=50 log unit=px "How much is smoothed first"
uniform float spread;      // = max(sigma, 0.5)
uniform int reach;         // = int(4 * spread + 0.5)

#include <maths.glsl>
#include <slopes.glsl>

// halo: 0, span
// run process: 1, 8
float[8] process_run(ivec2 p) {
    vec2 slopes[8] = slopes_of(p);
    float result[8] = at_run(p);
    for (int j : lanes) { result[j] = either(valid(result[j]), magnitude(slopes[j]), result[j]); }
    return result;
}
