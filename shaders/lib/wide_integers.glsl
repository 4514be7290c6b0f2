// Whole numbers modulo 2^96, as three words with the lowest first. Sums of them are exact in any order.

uvec3 wide_sum(uvec3 a, uvec3 b) {
    uvec3 carries, sum = uaddCarry(a, b, carries);
    sum.y = uaddCarry(sum.y, carries.x, carries.z);
    sum.z += carries.y + carries.z;
    return sum;
}

uvec3 wide_negated(uvec3 a) { return wide_sum(~a, uvec3(1u, 0u, 0u)); }

uvec3 wide_times(uvec3 a, int factor) {
    uvec3 high, low;
    umulExtended(a, uvec3(abs(factor)), high, low);
    uvec3 product = wide_sum(low, uvec3(0u, high.xy));
    return factor < 0 ? wide_negated(product) : product;
}

// The highest bit is the sign.
float wide_to_float(uvec3 a) {
    bool negative = int(a.z) < 0;
    float size = dot(vec3(negative ? wide_negated(a) : a), vec3(1.0, 4294967296.0, 18446744073709551616.0));
    return negative ? -size : size;
}

// As the result of a pass: 24 bits in each float.
vec4 wide_packed(uvec3 a) { return vec4(uvec4(a, a.x >> 24 | a.y >> 24 << 8 | a.z >> 24 << 16) & 0xffffffu); }

uvec3 wide_unpacked(vec4 parts) { return uvec3(parts.xyz) | uvec3(parts.w) >> uvec3(0, 8, 16) << 24; }
