// Chooses without a branch. NVIDIA's compiler branches for every `?:` and mix() with a bool. It then shares no reads
// among the pixels that an invocation computes, and takes many times as long to compile.

float either(bool first, float a, float b) {
    int mask = -int(first);
    return intBitsToFloat(floatBitsToInt(a) & mask | floatBitsToInt(b) & ~mask);
}
