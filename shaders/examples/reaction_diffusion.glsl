// Gray-Scott reaction and diffusion: spots grow where the data are low, and stripes where they are high.
// The state is the two concentrations, and the result is that of the second. Nothing flows into a hole.
// repeat: steps each frame
// halo: 1
// channels: 1
// offset: cancels
uniform int steps = 16;     // min=1 max=1000 slider=1,100 "In each frame"
uniform float feed = 0.037; // min=0 max=0.1 "The rate at which the first substance is supplied"
uniform float kill = 0.06;  // min=0 max=0.1 "The rate at which the second is removed, at the highest value"
uniform float bias = 0.005; // min=-0.02 max=0.02 "How much more is removed at the lowest"

// A number from 0 to 1 that looks random.
float scattered(ivec2 cell) {
    uint h = uint(cell.x) * 73856093u ^ uint(cell.y) * 19349663u;
    return float(((h ^ h >> 13u) * 1274126177u) >> 8u) / 16777216.0;
}

vec2 inflow(ivec2 q, vec2 centre) {
    vec2 there = channels_at(q).xy;
    return valid(there.x) ? there - centre : vec2(0.0);
}

vec2 process(ivec2 p) {
    float value = original(p), span = input_max - input_min;
    if (!valid(value)) return vec2(NO_DATA);
    if (iteration == 0) return scattered(p / 6) < 0.1 ? vec2(0.25, 0.5) : vec2(0.0, 1.0);
    vec2 c = channels_at(p).xy; // the second substance, then the first
    vec2 laplacian = inflow(p + ivec2(1, 0), c) + inflow(p - ivec2(1, 0), c)
                   + inflow(p + ivec2(0, 1), c) + inflow(p - ivec2(0, 1), c);
    float lowness = span > 0.0 ? (input_max - value) / span : 0.5, reacted = c.y * c.x * c.x;
    return c + vec2(0.1, 0.2) * laplacian
             + vec2(reacted - (feed + kill + bias * lowness) * c.x, feed * (1.0 - c.y) - reacted);
}
