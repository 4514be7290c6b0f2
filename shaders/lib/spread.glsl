// Groups of pixels for windows.glsl, with their mean and standard deviation. Declare the fixed `run_length` before
// including this, and the constant WANTS_DEVIATION.
//
// A group is (mean, what float32 rounded off it, deviation, count). They merge by Chan's formula, so a large mean
// costs no digits. Values are quartered, and squares are taken at a scale near 1, so that nothing overflows.

#include <positive.glsl>
#include <roots.glsl>

uniform int in_run[]; // = range(run_length)
#define GROUP vec4
#define NOTHING vec4(0.0)

vec4 either(bool first, vec4 a, vec4 b) {
    return vec4(either(first, a.x, b.x), either(first, a.y, b.y), either(first, a.z, b.z), either(first, a.w, b.w));
}

vec4 lone(float v) { return vec4(either(valid(v), 0.25 * v, 0.0), 0.0, 0.0, either(valid(v), 1.0, 0.0)); }

vec4 repeated(vec4 group, int times) { return vec4(group.xyz, group.w * float(times)); }

// The power of two at or below x, and one over that.
vec2 scales(float x) {
    int exponent = floatBitsToInt(x) & 0x7f800000;
    return intBitsToFloat(ivec2(exponent, 0x7f000000 - exponent));
}

vec2 moved(float mean, float rest) {
    precise float sum = mean + rest, lost = rest - (sum - mean);
    return vec2(sum, lost);
}

vec4 merged(vec4 a, vec4 b) {
    a.xy = vec2(either(positive(a.w), a.x, b.x), either(positive(a.w), a.y, b.y));
    float share = b.w * (1.0 / max(a.w + b.w, 1.0)), deviation = 0.0;
    precise float apart = (b.x - a.x) + (b.y - a.y);
    if (WANTS_DEVIATION) {
        vec3 parts = vec3(a.z, b.z, abs(apart) * min(b.w, 1.0));
        vec2 scale = scales(max(parts.x, max(parts.y, parts.z)));
        precise vec3 scaled = parts * scale.y, squares = scaled * scaled;
        precise float root = rounded_root(fma(share, fma(1.0 - share, squares.z, squares.y - squares.x), squares.x));
        deviation = root * scale.x;
    }
    return vec4(moved(a.x, fma(apart, share, a.y)), deviation, a.w + b.w);
}

// The mean comes from the differences from the value nearest to zero, and then the deviation from those from the mean.
vec4 merged(vec4 items[run_length]) {
    uint nearest = ~0u; // with the sign as its last bit
    float count = 0.0, rest = 0.0, deviation = 0.0, apart[run_length];
    for (int i : in_run) {
        count += items[i].w;
        uint bits = floatBitsToUint(items[i].x);
        nearest = min(nearest, bits << 1 | bits >> 31 | -uint(!positive(items[i].w)));
    }
    float least = either(positive(count), uintBitsToFloat(nearest >> 1 | nearest << 31), 0.0);
    float share = 1.0 / max(count, 1.0);
    for (int i : in_run) {
        precise float difference = (items[i].x - least) + items[i].y;
        apart[i] = difference;
        rest = fma(items[i].w * share, difference, rest);
    }
    if (WANTS_DEVIATION) {
        float most = 0.0, squares = 0.0;
        for (int i : in_run) {
            apart[i] = (apart[i] - rest) * min(items[i].w, 1.0);
            most = max(most, max(abs(apart[i]), items[i].z));
        }
        vec2 scale = scales(most);
        for (int i : in_run) {
            precise vec2 scaled = vec2(apart[i], items[i].z) * scale.y;
            squares = fma(items[i].w, fma(scaled.x, scaled.x, scaled.y * scaled.y), squares);
        }
        precise float root = rounded_root(squares * share);
        deviation = root * scale.x;
    }
    return vec4(moved(least, rest), deviation, count);
}
