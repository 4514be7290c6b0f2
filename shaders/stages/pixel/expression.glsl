// A formula of your own, written as in NumPy or in GLSL.
// `v` is the value, `w` the second input, and `x` and `y` the column and the row. In a stack, `b1`, `b2`, … and
// the bands' own names are its layers, or a hyperstack's channels, as in `(nir - red) / (nir + red)`.
// Inputs and labelled steps go by their names, as in `(v - dark) / flat`.
// `5/9` is a fraction, and `**`, `//`, `%`, `pi`, `hypot`, `where` and `0 < v < 5` work as in Python. All that a stage
// can read is there too.
// `sqrt`, `log`, `log2`, `log10`, `pow`, `asin` and `acos` give no data where they are undefined, and `min`, `max`
// and `clamp` pass it on. These ten take numbers, not vectors.
// Reference: NumPy.
// layers: auto
#define formula v // formula "A formula over v, w, x, y, the bands, the inputs and labelled steps"
uniform bool keep_holes = true; // "No data wherever the formula reads a v, a w, an input or a step that has none. Turn it off to fill holes"

#include <maths.glsl>

float sqrt(float number) { return number < 0.0 ? NO_DATA : raised(number, 0.5); }
float log(float number) { return ln(number); }
float log2(float number) { return times(ln(number), 1.44269504089); }
float log10(float number) { return times(ln(number), 0.43429448190); }
float pow(float number, float exponent) { return missing(exponent) ? exponent : raised(number, exponent); }
float asin(float sine) { return arctan(over(sine, sqrt((1.0 - sine) * (1.0 + sine)))); }
float acos(float cosine) { return times(2.0, arctan(sqrt(over(1.0 - cosine, plus(1.0, cosine))))); }
float min(float one, float another) { return missing(one) || (!missing(another) && one < another) ? one : another; }
float max(float one, float another) { return missing(one) || (!missing(another) && one > another) ? one : another; }
float clamp(float number, float least, float most) { return min(max(number, least), most); }

bool met_hole;

float watched(float number) {
    met_hole = met_hole || missing(number);
    return number;
}

#define v watched(at(p))
#define w watched(other(p))

float process(ivec2 p) {
    float x = float(p.x), y = float(p.y);
    met_hole = false;
    precise float formula_value = float(formula);
    return keep_holes && met_hole ? NO_DATA : formula_value;
}
