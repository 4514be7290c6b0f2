// Sums over each object's pixels. They are whole numbers, so the order of the atomics changes no bit.
// An invocation goes down 32 rows of a column, and adds to an object's sums when it leaves the object. Atomics on one
// address wait for each other, so a work group first gathers what it can in slots of shared memory.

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

#ifdef SHAPES
const uint WORDS = 18u; // five moments of two words, the pixels, the four bounds, and the three kinds of entries
#else
const uint WORDS = 8u; // the count, the least and the greatest key, the rises in two words, and their squares in three
#endif
const uint SLOTS = 64u, NONE = ~0u;
shared uint owners[SLOTS], slots[SLOTS * WORDS];
uint words[WORDS]; // that are to be added
bool in_slot;      // or else in `sums`

// Returns the carry.
uint add(uint index, uint term) {
    if (term == 0u) return 0u;
    uint before, carry;
    if (in_slot) before = atomicAdd(slots[index], term);
    else before = atomicAdd(sums[index], term);
    uaddCarry(before, term, carry);
    return carry;
}

// Adds to a number of two words, the low one first, and returns what it carries beyond them.
uint add(uint index, uint low, uint high) {
    uint over, rest = uaddCarry(high, add(index, low), over);
    return over + add(index + 1u, rest);
}

void raise(uint index, uint least) {
    if (in_slot) atomicMax(slots[index], least);
    else atomicMax(sums[index], least);
}

void put(uint index, uvec2 wide) {
    words[index] = wide.x;
    words[index + 1u] = wide.y;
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
vec3 above; // the labels of the three pixels above
uvec3 entries;

void begin(uint first) { entries = uvec3(0u); }

void take(ivec2 p, float label) {
    vec3 row = vec3(label_at(p - ivec2(1, 0)), label, label_at(p + ivec2(1, 0)));
    entries += uvec3(row.x != label, above.y != label, uint(above.x != label) + uint(above.z != label));
    above = row;
}

void end(uint x, uint top, uint n) {
    uint steps = n * (n - 1u) / 2u, ys = n * top + steps;
    put(0u, uvec2(n * x, 0u));
    put(2u, uvec2(ys, 0u));
    put(4u, product(n * x, x));
    put(6u, plus(product(top, ys + steps), uvec2(steps * (2u * n - 1u) / 3u, 0u)));
    put(8u, product(x, ys));
    put(10u, uvec2(n, ~x));
    put(12u, uvec2(~top, x));
    put(14u, uvec2(top + n - 1u, entries.x));
    put(16u, entries.yz);
}

void merge(uint first) {
    for (uint k = 0u; k < 10u; k += 2u) add(first + k, words[k], words[k + 1u]);
    add(first + 10u, words[10]);
    for (uint k = 11u; k < 15u; ++k) raise(first + k, words[k]);
    for (uint k = 15u; k < 18u; ++k) add(first + k, words[k]);
}

#else
float value_at(ivec2 p) { return texelFetch(image, image_start + ivec3(p, 0), 0).x; }

#ifdef EXTREMES
uvec3 own;

void begin(uint first) { own = uvec3(0u); }

void take(ivec2 p, float label) {
    float v = value_at(p);
    if (valid(v)) own = uvec3(own.x + 1u, max(own.y, ~key_of(v)), max(own.z, key_of(v)));
}

void end(uint x, uint top, uint n) {
    words[0] = own.x;
    put(1u, own.yz);
}

void merge(uint first) {
    add(first, words[0]);
    raise(first + 1u, words[1]);
    raise(first + 2u, words[2]);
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

void end(uint x, uint top, uint n) {
    put(3u, rises);
    put(5u, squares);
    words[7] = beyond;
}

void merge(uint first) {
    add(first + 3u, words[3], words[4]);
    add(first + 7u, words[7] + add(first + 5u, words[5], words[6]));
}
#endif
#endif

void leave(uint entry) {
    uint slot = entry % SLOTS, owner = atomicCompSwap(owners[slot], NONE, entry);
    in_slot = owner == NONE || owner == entry;
    merge(WORDS * (in_slot ? slot : entry));
}

void walk(ivec2 p) {
#ifdef SHAPES
    above = vec3(label_at(p - 1), label_at(p - ivec2(0, 1)), label_at(p + ivec2(1, -1)));
#endif
    int top = p.y, bottom = min(p.y + 32, size.y);
    for (uint entry = NONE; p.y <= bottom; ++p.y) {
        float label = p.y < bottom ? label_at(p) : 0.0;
        uint next = uint(int(label) - batch.x) < uint(batch.y) ? uint(int(label) - batch.x) : NONE;
        if (next != entry) {
            if (entry != NONE) {
                end(uint(p.x), uint(top), uint(p.y - top));
                leave(entry);
            }
            if (next != NONE) begin(WORDS * next);
            entry = next;
            top = p.y;
        }
        if (p.y < bottom) take(p, label);
    }
}

void main() {
    uint slot = gl_LocalInvocationIndex;
    if (slot < SLOTS) {
        owners[slot] = NONE;
        for (uint k = 0u; k < WORDS; ++k) slots[WORDS * slot + k] = 0u;
    }
    barrier();
    if (int(gl_GlobalInvocationID.x) < size.x) walk(ivec2(gl_GlobalInvocationID.xy) * ivec2(1, 32));
    barrier();
    if (slot < SLOTS && owners[slot] != NONE) {
        for (uint k = 0u; k < WORDS; ++k) words[k] = slots[WORDS * slot + k];
        in_slot = false;
        merge(WORDS * owners[slot]);
    }
}
