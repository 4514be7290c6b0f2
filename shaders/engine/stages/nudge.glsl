// Moves each value away from 0 by whole units in its last place, and by a random number of them up to `dither`.
// Nothing is rounded, so close values keep their differences exactly.
// offset: $offset
// result unit: "{value}"
uniform int units = 0;
uniform int dither = 0;

float process(ivec2 p) {
    uint bits = uint(p.x) * 0x9e3779b1u + uint(p.y) * 0x85ebca77u + uint(4 * layer + channel) * 0xc2b2ae3du;
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    int noise = int((bits >> 8) % uint(2 * dither + 1)) - dither;
    float v = at(p), moved = intBitsToFloat(floatBitsToInt(v) + units + noise);
    return valid(v) && valid(moved) && abs(v) > 1e-37 ? moved : v;
}
