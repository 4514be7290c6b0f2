// Line integral convolution: draws a vector field as streaks, from 0 to 1.
// `u=LABEL` is the component to the east and `v=LABEL` that to the north; by default they are the input's first two
// channels. Fixed noise is averaged along the streamline through each pixel, in steps of one pixel. Only directions
// count, so paint the speed over it.
// Reference: NumPy.
// halo: steps + 1
// edge: missing
// result kind: shade
uniform int steps = 15; // min=1 max=200 slider=2,60 log unit=px "How far a streak runs each way"

#include <field.glsl>

// From -0.5 to 0.5.
float noise_at(ivec2 p) {
    uint bits = uint(p.x) * 0x9e3779b1u + uint(p.y) * 0x85ebca77u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 12) * 0x297a2d39u;
    return float(bits >> 16) / 65535.0 - 0.5;
}

// The heading and the noise, or NO_DATA.
// pass flow: 0
vec3 flow(ivec2 p) {
    vec2 field = field_at(p);
    return missing(field.x) ? vec3(NO_DATA) : vec3(heading(field, p), noise_at(p));
}

// Bilinear. Holes and what lies outside count as zeros, so a streak fades there.
vec3 flow_near(ivec2 p, vec2 offset) {
    vec2 whole = floor(offset), share = offset - whole;
    vec3 sum = vec3(0.0);
    for (int k = 0; k < 4; ++k) {
        ivec2 corner = ivec2(k & 1, k >> 1);
        vec3 value = flow_at(p + ivec2(whole) + corner);
        vec2 weight = mix(1.0 - share, share, vec2(corner));
        sum += valid(value.z) ? weight.x * weight.y * value : vec3(0.0);
    }
    return sum;
}

float process(ivec2 p) {
    vec3 own = flow_at(p);
    if (missing(own.z)) return NO_DATA;
    float sum = own.z;
    for (float way = -1.0; way < 2.0; way += 2.0) {
        vec2 offset = vec2(0.0), now = own.xy, before = now;
        for (int k = 1; k <= steps; ++k) {
            offset += way * clamp(1.5 * now - 0.5 * before, -1.0, 1.0); // Adams and Bashforth's step, which follows curves
            vec3 here = flow_near(p, offset);
            before = now;
            now = here.xy;
            sum += here.z * (1.0 - float(k) / float(steps + 1));
        }
    }
    return clamp(0.5 + sum * inversesqrt(float(steps + 1)), 0.0, 1.0);
}
