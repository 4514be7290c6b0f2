// From a value to a tone between 0 and 1, as the display does it. The value must not be missing.

#include <either.glsl>

// How far v lies from ends.x towards ends.y, from 0 to 1.
float share_between(float v, vec2 ends) {
    float shrink = max(-ends.x, ends.y) > 1e30 ? 0.125 : 1.0; // keeps the span and its reciprocal in range
    precise float t = (shrink * v - shrink * ends.x) / (shrink * ends.y - shrink * ends.x);
    return clamp(t, 0.0, 1.0);
}

// Linear (0), log, sqrt, asinh, gamma (4) and sRGB (6). The constants of log and asinh are astropy's.
float stretched(float t, int stretch, float gamma) {
    return stretch == 1 ? log(1000.0 * t + 1.0) / log(1001.0)
         : stretch == 2 ? sqrt(t)
         : stretch == 3 ? asinh(10.0 * t) / asinh(10.0)
         : stretch == 4 ? pow(max(t, 1e-37), 1.0 / gamma)
         : stretch == 6 ? (t <= 0.0031308 ? 12.92 * t : 1.055 * pow(t, 1.0 / 2.4) - 0.055)
         : t;
}

// The tone t, unless v is infinite or at or beyond an end. Where the ends meet, their own value gets the middle.
float tone_within(float t, float v, vec2 ends) {
    float beyond = either(v > ends.x, 1.0, either(v < ends.y, 0.0, 0.5));
    return either(valid(v), either(v <= ends.x || v >= ends.y, beyond, t), either(v > 0.0, 1.0, 0.0));
}

// A place from 0 to 1 for a label, far from those of the labels next to it: its multiple of the golden ratio.
float scattered(float label) { return float(uint(min(label, 4e9)) * 2654435769u >> 8) / 16777216.0; }
