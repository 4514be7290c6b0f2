// All the passes of grey erosions and dilations by a square, one after the other. Declare `size` and `operations`
// (how many there are) before including this, and define `bool dilates(int operation)` and
// `float from_last(float original, float result)`, which gives the stage's result. Holes are left out, and stay.
//
// A dilation is the erosion of the negated image.
// repeat: operations

#include <either.glsl>

uniform int run_length; // = 16
uniform int in_run[];   // = range(run_length)
#define GROUP float
#define STORED float
#define NOTHING INFINITY

float turned(float v) { return either(dilates(iteration), -1.0, 1.0) * v; }

float lone(float v) { return either(valid(v), turned(v), INFINITY); }
float stored(float least) { return least; }
float restored(float least) { return least; }
float repeated(float least, int times) { return least; }
float merged(float a, float b) { return min(a, b); }

float merged(float items[16]) {
    for (int i : in_run) { items[0] = min(items[0], items[i]); }
    return items[0];
}

float from_square(float centre, float least) {
    return either(iteration == iterations - 1, from_last(centre, turned(least)), turned(least));
}

#include <windows.glsl>
