// Whole numbers that are ordered as their floats are, so that atomics can compare them.

uint key_of(float v) {
    uint bits = floatBitsToUint(v);
    return bits ^ (uint(int(bits) >> 31) | 0x80000000u);
}

float value_of(uint key) {
    return uintBitsToFloat(key >= 0x80000000u ? key ^ 0x80000000u : ~key);
}
