// A mean along the row, with weights that fall off in a straight line.
// halo: reach, 0
uniform int reach = 3; // min=1 max=100 unit=px
uniform float area;    // = (reach + 1) ** 2
uniform vec2 taps[];   // = [(k, (reach + 1 - abs(k)) / area) for k in range(-reach, reach + 1)]

float process(ivec2 p) {
    float sum = 0.0;
    for (vec2 tap : taps) { sum += tap.y * at(p + ivec2(int(tap.x), 0)); }
    return sum;
}
