// Sums over each object's pixels. They are whole numbers, so the order of the atomics changes no bit.
// An invocation goes down 32 rows of a column, and adds to an object's sums when it leaves the object.

#include "../common.glsl"
#include "../statistics/keys.glsl"

layout(local_size_x = 128) in;
layout(std430, binding = 0) buffer Sums { uint sums[]; }; // they start as zeros, so minima are kept inverted

uniform sampler2DArray labels, image;
uniform ivec3 labels_start, image_start; // their first texels
uniform ivec2 size;
uniform ivec2 batch; // the first label that has sums here, and how many have

float label_at(ivec2 p) {
    float v = texelFetch(labels, labels_start + ivec3(clamp(p, ivec2(0), size - 1), 0), 0).x;
    return missing(v) || p.x < 0 || p.y < 0 || p.x >= size.x ? 0.0 : v;
}

// Adds to a number of two words, the low one first, and returns what it carries beyond them.
uint add(uint index, uvec2 term) {
    uint carry, over, beyond = 0u;
    uaddCarry(atomicAdd(sums[index], term.x), term.x, carry);
    uint high = uaddCarry(term.y, carry, over);
    if (high != 0u) uaddCarry(atomicAdd(sums[index + 1u], high), high, beyond);
    return over + beyond;
}

uvec2 product(uint a, uint b) {
    uvec2 wide;
    umulExtended(a, b, wide.y, wide.x);
    return wide;
}

uvec2 plus(uvec2 a, uvec2 b) {
    uint carry, low = uaddCarry(a.x, b.x, carry);
    return uvec2(low, a.y + b.y + carry);
}

#ifdef SHAPES
// The five moments in two words each, the pixels, the four bounds, and the three kinds of entries.
const uint WORDS = 18u;
vec3 above; // the labels of the three pixels above
uvec3 entries;

void begin(uint first) { entries = uvec3(0u); }

void take(ivec2 p, float label) {
    vec3 row = vec3(label_at(p - ivec2(1, 0)), label, label_at(p + ivec2(1, 0)));
    entries += uvec3(row.x != label, above.y != label, uint(above.x != label) + uint(above.z != label));
    above = row;
}

void end(uint first, uint x, uint top, uint n) {
    uint steps = n * (n - 1u) / 2u, ys = n * top + steps;
    add(first, uvec2(n * x, 0u));
    add(first + 2u, uvec2(ys, 0u));
    add(first + 4u, product(n * x, x));
    add(first + 6u, plus(product(top, ys + steps), uvec2(steps * (2u * n - 1u) / 3u, 0u)));
    add(first + 8u, product(x, ys));
    atomicAdd(sums[first + 10u], n);
    uvec4 bounds = uvec4(~x, ~top, x, top + n - 1u);
    for (uint k = 0u; k < 4u; ++k) atomicMax(sums[first + 11u + k], bounds[k]);
    for (uint k = 0u; k < 3u; ++k)
        if (entries[k] != 0u) atomicAdd(sums[first + 15u + k], entries[k]);
}

#else
// The count, the least and the greatest key, the sum of the rises in two words, and that of their squares in three.
const uint WORDS = 8u;

float value_at(ivec2 p) { return texelFetch(image, image_start + ivec3(p, 0), 0).x; }

#ifdef EXTREMES
uvec3 own;

void begin(uint first) { own = uvec3(0u); }

void take(ivec2 p, float label) {
    float v = value_at(p);
    if (valid(v)) own = uvec3(own.x + 1u, max(own.y, ~key_of(v)), max(own.z, key_of(v)));
}

void end(uint first, uint x, uint top, uint n) {
    atomicAdd(sums[first], own.x);
    atomicMax(sums[first + 1u], own.y);
    atomicMax(sums[first + 2u], own.z);
}

#else
// A rise is a value less its object's least, in a unit that gives the greatest 30 bits. The unit is a power of two,
// so whole numbers sum exactly. Halves cannot overflow.
float half_low, scale;
uvec2 rises, squares;
uint beyond;

void begin(uint first) {
    half_low = 0.5 * value_of(~sums[first + 1u]);
    precise float half_span = 0.5 * value_of(sums[first + 2u]) - half_low;
    int exponent = max((floatBitsToInt(half_span) >> 23 & 255) - 126, -90);
    scale = intBitsToFloat(127 + 30 - exponent << 23);
    rises = squares = uvec2(0u);
    beyond = 0u;
}

void take(ivec2 p, float label) {
    float v = value_at(p);
    precise float half_rise = 0.5 * v - half_low;
    uint rise = valid(v) ? uint(round(half_rise * scale)) : 0u, before = squares.y;
    rises = plus(rises, uvec2(rise, 0u));
    squares = plus(squares, product(rise, rise));
    beyond += uint(squares.y < before);
}

void end(uint first, uint x, uint top, uint n) {
    add(first + 3u, rises);
    beyond += add(first + 5u, squares);
    if (beyond != 0u) atomicAdd(sums[first + 7u], beyond);
}
#endif
#endif

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, 32);
    if (p.x >= size.x) return;
#ifdef SHAPES
    above = vec3(label_at(p - 1), label_at(p - ivec2(0, 1)), label_at(p + ivec2(1, -1)));
#endif
    int top = p.y, bottom = min(p.y + 32, size.y);
    uint entry = ~0u;
    for (; p.y <= bottom; ++p.y) {
        float label = p.y < bottom ? label_at(p) : 0.0;
        uint next = uint(int(label) - batch.x) < uint(batch.y) ? uint(int(label) - batch.x) : ~0u;
        if (next != entry) {
            if (entry != ~0u) end(WORDS * entry, uint(p.x), uint(top), uint(p.y - top));
            if (next != ~0u) begin(WORDS * next);
            entry = next;
            top = p.y;
        }
        if (p.y < bottom) take(p, label);
    }
}
