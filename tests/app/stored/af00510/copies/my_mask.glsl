// Turns values outside an interval into no data.
// The ends belong to the interval. To mask by a second input, use `expression` with `w > 0.0 ? v : NO_DATA`.
// Reference: NumPy.
// offset: keeps
uniform float min = 0.0;     // unit=data auto=p2 "Smaller values are masked"
uniform float max = 1.0;     // unit=data auto=p98 "Larger values are masked"
uniform bool invert = false; // "Mask the values inside the interval instead"

float process(ivec2 p) {
    float v = at(p);
    return missing(v) || (v >= min && v <= max) != invert ? v : NO_DATA;
}
