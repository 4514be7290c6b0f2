// What the passes of one search share. It starts as zeros, so minima are kept as the maxima of inverted keys.

layout(std430, binding = 0) coherent buffer State {
    uint inverted_low, high, finite, holes;
    float pivot, unit;       // the moments are those of (value - pivot) * unit
    uint prefix[2];          // for each percentile: the leading bits of its key that are known so far,
    uint rank[2];            // its rank among the values that begin with them,
    float fraction[2];       // how far it lies towards the next value,
    uint inverted_above[2];  // and the least key that begins with greater bits
    uint closed[3];          // for each digit, the work groups that have finished its last dispatch
    uint bins[2 * 2048];
} state;

#include "keys.glsl" // they are searched in digits of 11, 11 and 10 bits
