// Limits values to an interval.
// Reference: numpy.clip.
// offset: keeps
uniform float min = 0.0; // unit=data auto=p2 "Smaller values become this"
uniform float max = 1.0; // unit=data auto=p98 "Larger values become this"

float process(ivec2 p) {
    float v = at(p), limited = min(max(v, min), max);
    return missing(v) ? v : limited;
}
