// The exact median of values that can be read again and again but not stored.
//
//     Search s = search();
//     do { see(s, each value of at()); } while (narrowed(s));
//     return middle(s);
//
// Each sweep counts the values up to a pivot, and moves an end of the interval onto a value next to it. The
// pivot is interpolated from the counts, so that about six sweeps are enough. After 12 it halves the interval's
// bit patterns, which ends any search within 45.

#include <either.glsl>

struct Search {
    float low, high, next; // the lower median lies from low to high, and next is the least value above high
    int below, through;    // how many values lie below low, and up to high
    int total, sweeps;
    float pivot, under, over; // this sweep's pivot, and the values next to it
    int count;
};

Search search() { return Search(INFINITY, 0.0, INFINITY, 0, 0, 0, 0, 3.402823466e38, -INFINITY, INFINITY, 0); }

void see(inout Search s, float v) {
    v = present(v) ? v : INFINITY;
    bool within = v <= s.pivot;
    s.count += int(within);
    s.under = within ? max(s.under, v) : s.under;
    s.over = within ? s.over : min(s.over, v);
    s.low = min(s.low, s.sweeps == 0 ? v : s.low);
}

// Floats as integers in the same order, and back.
int ordered(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

bool narrowed(inout Search s) {
    if (s.sweeps == 0) s.total = s.count;
    int wanted = (s.total + 1) >> 1;
    if (s.count >= wanted) {
        s.high = s.under;
        s.next = s.over;
        s.through = s.count;
    } else {
        s.low = s.over;
        s.below = s.count;
    }
    float share = mix(0.5, float(wanted - s.below) / float(max(s.through - s.below, 1)), 0.75);
    int a = ordered(floatBitsToInt(s.low)), b = ordered(floatBitsToInt(s.high));
    s.pivot = ++s.sweeps <= 12 ? (1.0 - share) * s.low + share * s.high
                               : intBitsToFloat(ordered((a & b) + ((a ^ b) >> 1)));
    if (s.pivot < s.low || s.pivot >= s.high) s.pivot = s.low;
    s.under = -INFINITY;
    s.over = INFINITY;
    s.count = 0;
    return s.through > wanted && s.low < s.high && s.sweeps < 45;
}

float halfway(float a, float b) {
    precise float mean = 0.5 * a + 0.5 * b;
    return either(a == b, a, mean);
}

float middle(Search s) {
    return s.total == 0 ? NO_DATA : 2 * s.through == s.total ? halfway(s.high, s.next) : s.high;
}
