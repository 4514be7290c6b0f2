// Heat flow: the same small step, many times over.

// In each round at() reads the round before, and original() the stage's input. The halo is that of one round.
// repeat: steps
// halo: 1
uniform int steps = 10;   // min=0 max=1000 slider=0,100
uniform float rate = 0.2; // min=0 max=0.25

#include <gradients.glsl>

float process(ivec2 p) {
    float v = at(p);
    return valid(v) ? v + rate * laplace(p) : v;
}
