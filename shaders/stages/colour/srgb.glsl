// Encodes linear light as sRGB, for a screen, or decodes it.
// 12.92·x up to 0.0031308, and 1.055·x^(1/2.4) − 0.055 above. Nothing is clipped.
// Reference: NumPy.
// channels: colour
// result kind: srgb unless decode
uniform bool decode = false; // "From sRGB to linear light"

#include <maths.glsl>

float process(ivec2 p) {
    float v = at(p);
    if (!valid(v)) return v;
    if (decode) return v <= 0.04045 ? v / 12.92 : raised((v + 0.055) / 1.055, 2.4);
    return v <= 0.0031308 ? 12.92 * v : 1.055 * raised(v, 1.0 / 2.4) - 0.055;
}
