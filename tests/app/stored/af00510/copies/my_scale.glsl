// Multiplies by a factor, then adds an offset.
// Reference: NumPy.
uniform float factor = 1.0; // slider=-10,10 "What each value is multiplied by"
uniform float offset = 0.0; // unit=delta "What is then added"

#include <maths.glsl>

float process(ivec2 p) {
    return plus(times(at(p), factor), offset);
}
