// Raises each value to a power.
// A negative value gives no data unless the exponent is whole.
// Reference: numpy.power.
uniform float exponent = 2.0; // min=-64 max=64 slider=-4,4 "The power"

#include <maths.glsl>

float process(ivec2 p) {
    return raised(at(p), exponent);
}
