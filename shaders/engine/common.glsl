// What every shader of the engine, and every stage, can use.

#define NO_DATA uintBitsToFloat(0x7fc00000u)
#define INFINITY uintBitsToFloat(0x7f800000u)

// GLSL need not keep NaN through arithmetic or comparisons, so these test the bits.
bool valid(float v) { return (floatBitsToUint(v) & 0x7f800000u) != 0x7f800000u; }
bool missing(float v) { return (floatBitsToUint(v) & 0x7fffffffu) > 0x7f800000u; }

// For arithmetic on holes. fs_holed gives a result that must be NaN where `hole` holds, and fs_spoilt a number
// that is not valid if either operand is not. NVIDIA's arithmetic is IEEE 754's, which does both at no cost.
#ifdef FS_KEEPS_NAN
const bool fs_keeps_nan = true;
float fs_holed(float v, bool hole) { return v; }
float fs_spoilt(float a, float b) { precise float sum = a + b; return sum; }
#else
const bool fs_keeps_nan = false;
float fs_holed(float v, bool hole) { return hole ? NO_DATA : v; }
float fs_spoilt(float a, float b) { return uintBitsToFloat(max(floatBitsToUint(a) & 0x7f800000u, floatBitsToUint(b) & 0x7f800000u)); }
#endif

vec4 fs_fetch(sampler2DArray image, ivec3 q) {
#if defined(FS_SAMPLES) && FS_SAMPLES
    // On llvmpipe a lookup at the texel's centre is a third faster than texelFetch, which checks its bounds.
    return textureLod(image, vec3((vec2(q.xy) + 0.5) * (1.0 / vec2(textureSize(image, 0).xy)), q.z), 0.0);
#else
    return texelFetch(image, q, 0);
#endif
}

vec4 fs_entry(sampler2DArray table, int index) { return fs_fetch(table, ivec3(index & 1023, index >> 10, 0)); }

// Where pixel p of a plane lies, both counted through the whole raster. `place` is Image.place.
ivec3 fs_address(ivec4 place, ivec2 p, int plane) {
    ivec3 q = ivec3(p, plane) - place.xyz;
#ifdef FS_FOLD
    q = ivec3(q.x, q.y + q.z / FS_FOLD * place.w, q.z % FS_FOLD);
#endif
    return q;
}

vec4 fs_texel(sampler2DArray image, ivec4 place, ivec2 p, int plane) {
    return fs_fetch(image, fs_address(place, p, plane));
}
