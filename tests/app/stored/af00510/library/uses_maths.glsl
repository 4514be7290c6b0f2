// Calls each function of maths.glsl that has NumPy's answers.
// halo: 1
uniform int call = 0; // choices=ln,raised,raised_whole,arctan,plus,times,over,magnitude

#include <maths.glsl>

float process(ivec2 p) {
    float a = at(p), b = at(p + ivec2(1, 0));
    if (call == call_ln) return ln(a);
    if (call == call_raised) return raised(a, 1.7);
    if (call == call_raised_whole) return raised(a, 3.0);
    if (call == call_plus) return plus(a, b);
    if (call == call_times) return times(a, b);
    if (call == call_over) return over(a, b);
    if (!valid(a) || !valid(b)) return NO_DATA;
    return call == call_arctan ? arctan(a) : magnitude(vec2(a, b));
}
