// The logarithm of the value plus an offset.
// Zero gives −inf, and a negative number gives no data.
// Reference: numpy.log, numpy.log2 and numpy.log10.
uniform int base = 0;       // choices=e,2,10 "The base of the logarithm"
uniform float offset = 0.0; // unit=delta "Added before the logarithm is taken"

#include <maths.glsl>

float process(ivec2 p) {
    return times(ln(plus(at(p), offset)), base == base_2 ? 1.44269504089 : base == base_10 ? 0.43429448190 : 1.0);
}
