// Tone mapping: fits linear light of any brightness into 0 to 1.
// Reinhard's curve is x / (1 + x). ACES is Narkowicz's fit, x·(2.51x + 0.03) / (x·(2.43x + 0.59) + 0.14), up to 1.
// Each channel is mapped by itself, and negative light counts as 0. The result is linear: follow it with `srgb`.
// Reference: NumPy.
// channels: colour
uniform int mode = 0; // choices=reinhard,aces "Reinhard is gentle; ACES has the contrast of film"

float process(ivec2 p) {
    float v = at(p);
    if (missing(v)) return v;
    float x = clamp(v, 0.0, 1e12);
    return min(mode == mode_aces ? x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14) : x / (1.0 + x), 1.0);
}
