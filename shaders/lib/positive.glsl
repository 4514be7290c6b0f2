// x > 0 for an x that is not NaN. As the condition of `either` it takes one instruction on NVIDIA, where a
// comparison of floats takes six.

#include <either.glsl>

bool positive(float x) { return floatBitsToInt(x) > 0; }
