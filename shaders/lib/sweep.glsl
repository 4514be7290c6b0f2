// Convolves a run of pixels along a line with a gaussian or its derivative, and leaves holes out. Declare the
// fixed `run_length` before including this, and SWEEPS_REMAINDERS, which says whether values come with what float32
// rounded off them. A pass has a run of that length along its line, and a halo of `reach` rounded up to a multiple
// of half of it:
//
//     Sweep s = sweep(sigma, reach, false);
//     do { take(s, at_run(p + ivec2(s.next, 0))); } while (s.next < s.end);
//
// Each value that is read feeds all the run's sums. They are sums of differences from a pivot, so a large mean
// costs no digits and a constant stays exactly constant. The pivot is at most twice the value nearest to zero so
// far, so no difference is much larger than its value, whatever star or hot pixel lies near.
//
// NVIDIA's compiler fuses no multiply-add that leads to a `precise` value, so those are spelled out.

#include <positive.glsl>

uniform int lanes[]; // = range(run_length)

struct Sweep {
    int next, end; // what is still to be read, from the run's first pixel
    bool derivative;
    bool begun;    // it has met a value, and so has a pivot
    bool whole;    // it has met no hole, so `weight` follows from the taps and is not kept up
    int reach;
    float steepness, slope;
    float scale;   // a power of two, so small that no sum overflows. The pivot and the sums are scaled by it.
    float pivot, area, total; // the sums so far of the bell, and of the taps
    float taps[2 * run_length], sum[run_length], weight[run_length];
};

Sweep sweep(float sigma, int reach, bool derivative) {
    Sweep s;
    float inverse = 1.0 / max(sigma * sigma, 1e-4);
    s.next = -reach & -(run_length / 2);
    s.end = run_length - s.next;
    s.steepness = sqrt(0.72134752044 * inverse);
    s.reach = reach;
    s.derivative = derivative;
    s.slope = inverse;
    s.scale = intBitsToFloat(0x7f000000 - (floatBitsToInt(20.0 * sigma + 16.0) & 0x7f800000));
    s.whole = fs_branches;
    s.begun = false;
    s.pivot = s.area = s.total = 0.0;
    for (int j : lanes) { s.taps[j] = s.taps[run_length + j] = s.sum[j] = s.weight[j] = 0.0; }
    return s;
}

void catch_up(inout Sweep s) {
    float weight = s.total;
    for (int j : lanes) {
        s.weight[j] = weight;
        weight -= s.taps[2 * run_length - 1 - j];
    }
}

// `least` is the size of the chunk's value nearest to zero, and `like` gives its sign.
void move_pivot(inout Sweep s, float least, float like) {
    if (least * s.scale < 0.5 * abs(s.pivot) || (!s.begun && valid(least))) {
        s.begun = true;
        if (s.whole) catch_up(s);
        precise float pivot = least * (like < 0.0 ? -s.scale : s.scale), moved = s.pivot - pivot;
        for (int j : lanes) { s.sum[j] = fma(s.weight[j], moved, s.sum[j]); }
        s.pivot = pivot;
    }
}

float from_pivot(vec2 value, float scale, float pivot) {
    precise float apart = fma(value.x, scale, -pivot);
    return SWEEPS_REMAINDERS ? fma(value.y, scale, apart) : apart;
}

void next_taps(inout Sweep s) {
    float first = float(s.next), area = 0.0, total = 0.0, bell[run_length];
    for (int j : lanes) {
        float away = fma(s.steepness, float(j), s.steepness * first);
        bell[j] = exp2(-away * away);
    }
    if (max(-s.next, s.next + run_length - 1) > s.reach) {
        for (int j : lanes) { bell[j] *= clamp(float(s.reach + 1) - abs(first + float(j)), 0.0, 1.0); }
    }
    for (int j : lanes) {
        s.taps[j] = s.taps[run_length + j];
        s.taps[run_length + j] = s.derivative ? bell[j] * (s.slope * (first + float(j))) : bell[j];
        area += bell[j];
        total += s.taps[run_length + j];
    }
    s.area += area;
    s.total += total;
    s.next += run_length;
}

// Each item is a value, what was rounded off it, and its share of a pixel's weight. `whole` says that all shares
// are 1. With `plain`, they are 1 where the value is valid, and otherwise 0.
void take(inout Sweep s, vec3 items[run_length], bool whole, bool plain) {
    float least = INFINITY, like = items[0].x, apart[run_length];
    whole = whole && fs_branches;
    if (whole) {
        for (int i : lanes) { least = min(least, abs(items[i].x)); }
    } else {
        if (s.whole) catch_up(s);
        s.whole = false;
        for (int i : lanes) {
            bool counts = plain ? valid(items[i].x) : positive(items[i].z);
            like = either(counts, items[i].x, like);
            least = min(least, either(counts, abs(like), INFINITY));
        }
    }
    move_pivot(s, least, like);
    next_taps(s);
    for (int i : lanes) { apart[i] = from_pivot(items[i].xy, s.scale, s.pivot); }
    if (!whole) {
        for (int i : lanes) {
            float share = plain ? either(valid(items[i].x), 1.0, 0.0) : items[i].z;
            apart[i] = either(positive(share), share * apart[i], 0.0);
            for (int j : lanes) { s.weight[j] = fma(s.taps[run_length + i - j], share, s.weight[j]); }
        }
    } else if (!s.whole) {
        float before = 0.0, after = 0.0;
        for (int j : lanes) {
            after += s.taps[run_length + j];
            s.weight[run_length - 1 - j] += after;
            s.weight[j] += before;
            before += s.taps[run_length - 1 - j];
        }
    }
    for (int i : lanes) {
        for (int j : lanes) { s.sum[j] = fma(s.taps[run_length + i - j], apart[i], s.sum[j]); }
    }
}

// A share that is 1 but for rounding counts as whole.
void take(inout Sweep s, vec3 items[run_length]) {
    float least = 1.0;
    for (int i : lanes) { least = min(least, items[i].z); }
    take(s, items, least > 0.999998, false);
}

void take(inout Sweep s, float values[run_length]) {
    vec3 items[run_length];
    precise float total = 0.0;
    for (int i : lanes) {
        items[i] = vec3(values[i], 0.0, 1.0);
        total = fs_spoilt(total, values[i]);
    }
    take(s, items, valid(total), true);
}

// The weighted means, as items for a later sweep.
vec3[run_length] swept(Sweep s) {
    if (s.whole) catch_up(s);
    vec3 items[run_length];
    float gain = intBitsToFloat(0x7f000000 - floatBitsToInt(s.scale)), share = 1.0 / s.area;
    for (int j : lanes) {
        precise float rest = s.sum[j] / s.weight[j], mean = s.pivot + rest, lost = rest - (mean - s.pivot);
        items[j] = vec3(mean * gain, lost * gain, s.weight[j] * share);
    }
    return items;
}

// The weighted sums of the differences from each pixel's own item, to which a hole adds nothing.
float[run_length] swept_from(Sweep s, vec3 own[run_length]) {
    if (s.whole) catch_up(s);
    float sums[run_length], gain = 1.0 / (s.area * s.scale);
    for (int j : lanes) { sums[j] = fma(-from_pivot(own[j].xy, s.scale, s.pivot), s.weight[j], s.sum[j]) * gain; }
    return sums;
}
