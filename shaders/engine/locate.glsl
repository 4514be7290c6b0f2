// For a pass with a grid of its own. float32 would miss the place by a thousandth of a pixel at 10,000, so the
// map is in fixed point: xy is the whole part and zw counts 2⁻³², with what is left of those in `rest`.

uniform ivec4 fs_across_fixed, fs_down_fixed, fs_corner_fixed;
uniform vec2 fs_across_rest, fs_down_rest;

void fs_advance(inout ivec2 whole, inout uvec2 part, ivec4 by, int steps) {
    uvec2 high, low, carry;
    umulExtended(uvec2(by.zw), uvec2(steps), high, low);
    part = uaddCarry(part, low, carry);
    whole += by.xy * steps + ivec2(high + carry);
}

// The centre of pixel p lies `fraction` beyond the centre of the returned pixel of the images that are read.
ivec2 locate(ivec2 p, out vec2 fraction) {
    uvec2 carry, rest = uvec2(fs_across_rest * float(p.x) + fs_down_rest * float(p.y));
    uvec2 part = uaddCarry(uvec2(fs_corner_fixed.zw), rest, carry);
    ivec2 whole = fs_corner_fixed.xy + ivec2(carry);
    fs_advance(whole, part, fs_across_fixed, p.x);
    fs_advance(whole, part, fs_down_fixed, p.y);
    fraction = vec2(part >> 8u) * (1.0 / 16777216.0);
    return whole;
}

// The pixel in which that centre lies.
ivec2 locate(ivec2 p) {
    vec2 fraction;
    ivec2 q = locate(p, fraction);
    return q + ivec2(2.0 * fraction);
}
