// Gaussian blur.
// The kernel is cut at 4σ. Holes are left out and the weights renormalised, so a hole never grows.
// Reference: scipy.ndimage.gaussian_filter.
// offset: keeps
uniform float sigma = 2.0; // min=0 max=200 slider=0.1,200 log unit=px "Standard deviation of the kernel"

const bool NEEDS_CENTRE = false;

float from_blur(float centre, float blurred) { return blurred; }

#include <blurring.glsl>
