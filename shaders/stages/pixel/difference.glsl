// The input less a second one.
// A hole in either is a hole in the result.
// Reference: NumPy.
// offset: removes
// result kind: difference unless absolute
uniform bool absolute = false; // "Drop the sign"

#include <maths.glsl>

float process(ivec2 p) {
    float apart = fs_minus(at(p), other(p));
    return absolute && !missing(apart) ? abs(apart) : apart;
}
