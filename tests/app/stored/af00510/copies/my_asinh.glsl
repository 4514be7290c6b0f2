// The inverse hyperbolic sine: linear for faint values, and logarithmic for bright ones of either sign.
// asinh((x − offset) / scale).
// Reference: numpy.arcsinh.
// offset: cancels
uniform float scale = 1.0;  // min=0 log unit=delta auto=0.1*(p98-p2) "Where it turns from linear to logarithmic"
uniform float offset = 0.0; // unit=data "The value that gives 0, such as the sky's level"

#include <maths.glsl>

float process(ivec2 p) {
    float v = at(p), width = max(scale, 1e-37);
    if (!valid(v)) return v;
    precise float above = 0.5 * v - 0.5 * offset;
    float x = 2.0 * over(abs(above), width), z = x * x;
    float size = x < 0.125 ? x * (1.0 - z * (1.0 / 6.0 - z * (0.075 - z * (15.0 / 336.0))))
               : x < 1e18 ? ln(x + sqrt(z + 1.0))
               : ln(abs(above)) - ln(width) + 1.38629436112;
    return above < 0.0 ? -size : size;
}
