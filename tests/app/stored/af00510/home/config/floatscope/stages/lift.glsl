// Lifts by σ & "quotes", 100% 'verbatim' \ here.
// halo: 1
#include "parts/lift.glsl"
#include <gradients.glsl>
uniform float gain = 1.0; // min=0 max=9
float process(ivec2 p) { return valid(at(p)) ? lifted(at(p)) + gain * laplace(p) : at(p); }
