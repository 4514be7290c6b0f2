// For runs of 4×4 pixels, as matrices: m[y][x]. A separable filter of such squares is `across * m * down`.

#include <either.glsl>

uniform ivec2 places[]; // = [(x, y) for y in range(4) for x in range(4)]

mat4 square(float values[16]) {
    mat4 m;
    for (ivec2 k : places) { m[k.y][k.x] = values[4 * k.y + k.x]; }
    return m;
}

// m[i][j] is the tap at i − j, given those at −3 to 0 and at 0 to 3.
mat4 banded(vec4 before, vec4 after) {
    return mat4(before.wzyx, vec4(after.y, before.wzy), vec4(after.zy, before.wz), after.wzyx);
}

// a * b + c
mat4 multiplied(mat4 a, mat4 b, mat4 c) {
    for (ivec2 k : places) { c[k.y] = fma(a[k.x], vec4(b[k.y][k.x]), c[k.y]); }
    return c;
}

// Not valid if any value is not.
float total(mat4 m) {
    precise vec4 sums = (m[0] + m[1]) + (m[2] + m[3]);
    precise float sum = (sums.x + sums.y) + (sums.z + sums.w);
    return sum;
}

// Of the valid values, or else 0. As a pivot, it makes no difference much larger than its value.
float nearest_to_zero(float values[16]) {
    uint nearest = ~0u; // with the sign as its last bit
    for (ivec2 k : places) {
        uint bits = floatBitsToUint(values[4 * k.y + k.x]);
        nearest = min(nearest, bits << 1 | bits >> 31);
    }
    return either(nearest < 0xff000000u, uintBitsToFloat(nearest >> 1 | nearest << 31), 0.0);
}
