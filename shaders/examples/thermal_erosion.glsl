// Thermal erosion: ground that is steeper than the talus angle slides to its four neighbours.
// What one pixel loses the other gains, so the volume stays. Nothing crosses the edge, or enters a hole.
// repeat: steps each frame
// halo: 1
// edge: nearest
// result unit: "{value}"
uniform int steps = 4;      // min=1 max=1000 slider=1,50 "In each frame"
uniform float talus = 10.0; // min=0 max=89 unit=° "The steepest slope that holds"
uniform float rate = 0.2;   // min=0 max=0.25 "The share of the excess that slides in one step"
uniform float steepest;     // = tan(radians(talus))

float gain(ivec2 q, float centre, float distance) {
    float rise = at(q) - centre;
    return valid(at(q)) ? sign(rise) * max(abs(rise) - steepest * distance, 0.0) : 0.0;
}

float process(ivec2 p) {
    float v = at(p);
    if (!valid(v)) return v;
    return v + rate * (gain(p + ivec2(1, 0), v, pixel_size.x) + gain(p - ivec2(1, 0), v, pixel_size.x)
                     + gain(p + ivec2(0, 1), v, pixel_size.y) + gain(p - ivec2(0, 1), v, pixel_size.y));
}
