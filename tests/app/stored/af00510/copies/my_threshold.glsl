// 1 where the value is above a level, and 0 elsewhere.
// Reference: NumPy's `>`.
// offset: cancels
uniform float level = 0.0;   // unit=data auto=p50 "Values above this give 1"
uniform bool invert = false; // "Swap 0 and 1"

float process(ivec2 p) {
    float v = at(p);
    if (missing(v)) return v;
    return (v > level) != invert ? 1.0 : 0.0;
}
