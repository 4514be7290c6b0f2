// Combines the input with a second one.
// With a the input and b the other, the result is (1 − opacity)·a + opacity·mode(a, b). A hole in either
// is a hole in the result. Screen and overlay expect values from 0 to 1.
// Reference: NumPy.
uniform int mode = 0;        // choices=multiply,add,subtract,divide,min,max,screen,overlay,normal "How a and b combine"
uniform float opacity = 1.0; // min=0 max=1 "0 gives the input, and 1 the full effect"

#include <maths.glsl>

float screened(float a, float b) {
    return fs_minus(1.0, times(1.0 - a, 1.0 - b));
}

float combined(float a, float b) {
    if (mode == mode_multiply) return times(a, b);
    if (mode == mode_add) return plus(a, b);
    if (mode == mode_subtract) return plus(a, -b);
    if (mode == mode_divide) return over(a, b);
    if (mode == mode_min) return min(a, b);
    if (mode == mode_max) return max(a, b);
    if (mode == mode_screen) return screened(a, b);
    if (mode == mode_overlay) return a < 0.5 ? times(2.0 * a, b) : screened(2.0 * a - 1.0, b);
    return b;
}

float process(ivec2 p) {
    float a = at(p), b = other(p);
    if (missing(a) || missing(b)) return NO_DATA;
    if (opacity == 0.0) return a;
    float full = combined(a, b);
    return opacity == 1.0 ? full : plus((1.0 - opacity) * a, times(opacity, full));
}
