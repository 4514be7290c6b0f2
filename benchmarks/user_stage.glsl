// 800 dependent multiply-adds for each pixel. For values from 0 to 1 they converge.

uniform float weight = 0.1; // min=0 max=0.4

float process(ivec2 p) {
    float v = at(p), c = 0.5 * v;
    for (int i = 0; i < 800; ++i) v = fma(v, v * weight, c);
    return v;
}
