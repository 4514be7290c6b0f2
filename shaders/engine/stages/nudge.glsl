// Makes each value larger by a share of itself, and adds noise of another share.
// offset: $offset
// result unit: "{value}"
uniform float growth = 0.0;
uniform float dither = 0.0;

float process(ivec2 p) {
    uint bits = uint(p.x) * 0x9e3779b1u + uint(p.y) * 0x85ebca77u + uint(4 * layer + channel) * 0xc2b2ae3du;
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    float v = at(p), noise = float(bits >> 8) / 8388608.0 - 1.0;
    return valid(v) ? v + v * (growth + dither * noise) : v;
}
