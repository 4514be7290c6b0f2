// A float as an unsigned integer of the same order. No float that is a number has the key 0.
uint key_of(float nearness) {
    uint bits = floatBitsToUint(nearness);
    return bits >= 0x80000000u ? 0u - bits : bits | 0x80000000u; // -0 and 0 are one key
}

float from_key(uint key) { return uintBitsToFloat(key >= 0x80000000u ? key & 0x7fffffffu : 0u - key); }
