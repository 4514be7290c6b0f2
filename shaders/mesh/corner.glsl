// A vertex as the vertex pass leaves it. Pixel centres are at whole numbers, and rows run downwards.
//
// A projected corner is (x, y, nearness, rest): x and y are in 1/256 pixel, and `rest` packs what that
// rounding dropped. Nearness is height / w, which is linear on the screen and grows towards the eye.
// A corner that cannot be projected is (x·w, y·w, height, OUTSIDE), and its triangles are clipped.
#include "../engine/common.glsl"

const int SUBPIXEL = 8;
const int ONE = 1 << SUBPIXEL;
const float GUARD = 2097152.0; // pixels: differences of coordinates fit 31 bits, and edge functions 62
const int OUTSIDE = 0x8000;    // packSnorm2x16 gives neither of these
const int INVALID = 0x18000;

uniform vec3 lens; // w = lens.x - lens.y·height, and the near plane is at w = lens.z

bool projected(ivec4 corner) { return (corner.w & 0xffff) != OUTSIDE; }
float nearness_of(ivec4 corner) { return intBitsToFloat(corner.z); }
vec2 rest_of(ivec4 corner) { return unpackSnorm2x16(uint(corner.w)); }
float w_at(float nearness) { return lens.x / (1.0 + lens.y * nearness); }

// `point` is (x·w, y·w, height, w).
ivec4 project(dvec4 point) {
    precise dvec3 screen = point.xyz / point.w;
    precise dvec2 snapped = floor(screen.xy * double(ONE) + 0.5);
    precise vec2 rest = vec2(screen.xy * double(ONE) - snapped);
    return ivec4(ivec2(snapped), floatBitsToInt(float(screen.z)), int(packSnorm2x16(rest)));
}

// The corner as (x·w, y·w, height, w), with x and y counted from the pixel `from`.
vec4 homogeneous(ivec4 corner, ivec2 from) {
    if (projected(corner)) {
        vec2 at = (vec2(corner.xy - from * ONE) + rest_of(corner)) / float(ONE);
        return vec4(at, nearness_of(corner), 1.0) * w_at(nearness_of(corner));
    }
    vec3 point = intBitsToFloat(corner.xyz);
    float w = lens.x - lens.y * point.z;
    return vec4(point.xy - vec2(from) * w, point.z, w);
}
