// 1 where the value is above a level, and 0 elsewhere.
// A method finds the level anew for each layer. Otsu's and the triangle take a histogram of 256 bins.
// Reference: NumPy's `>`, and scikit-image's threshold_otsu, threshold_triangle and threshold_li for floats.
// offset: cancels
uniform int method = 0;      // choices=level,otsu,triangle,li "Otsu suits two classes of similar size, the triangle a few objects on much background, and Li objects of varied brightness"
uniform float level = 0.0;   // unit=data auto=p50 by=method "Values above this give 1"
uniform bool invert = false; // "Swap 0 and 1"

float process(ivec2 p) {
    float v = at(p);
    if (missing(v)) return v;
    return (v > level) != invert ? 1.0 : 0.0;
}
