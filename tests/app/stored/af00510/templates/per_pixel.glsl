// A formula for each pixel.

// Each uniform becomes a control. Its comment gives the limits and the tooltip.
uniform float gain = 1.0; // min=0 max=4 "How far values move from the mean"

// p is (column, row), and at(p) is the input there. Also at hand: image_size, pixel_size, layer, and
// input_min, input_max, input_mean, input_std.
float process(ivec2 p) {
    float v = at(p);
    if (!valid(v)) return v; // NaN is no data, and GLSL need not carry it through arithmetic
    return input_mean + gain * (v - input_mean);
}
