// Unsharp mask: sharpens by adding back what a blur takes away.
// x + amount·(x − gaussian(x)).
// Reference: NumPy and scipy.ndimage.gaussian_filter.
// offset: keeps
uniform float sigma = 2.0;  // min=0 max=200 slider=0.3,200 log unit=px "The size of the detail to bring out"
uniform float amount = 1.0; // min=0 max=20 slider=0,5 "How much of that detail is added"

const bool NEEDS_CENTRE = true;

float from_blur(float centre, float blurred) { return centre + amount * (centre - blurred); }

#include <blurring.glsl>
