// Exposure: each stop doubles the light.
// x·2^stops.
// Reference: NumPy.
// channels: colour
uniform float stops = 0.0; // min=-60 max=60 slider=-10,10 "Brighter above 0, darker below"
uniform float gain;        // = 2 ** stops

float process(ivec2 p) {
    float v = at(p);
    return valid(v) ? gain * v : v;
}
