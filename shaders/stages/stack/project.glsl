// Projects the stack, or a range of its layers, onto one image.
// NaN and infinities are left out, and a pixel that is valid in no layer has no data. The deviation divides by
// the number of layers, as numpy.std does.
// Reference: NumPy's nanmax, nanmin, nanmean, nansum, nanstd and nanmedian.
// layers: reduce first, last
// offset mode: keeps, keeps, keeps, true, removes, keeps
// require: count <= (11000 if mode == 5 else 250000) "A median takes up to 11,000 layers, and the rest 250,000."
uniform int mode = 0; // choices=max,min,mean,sum,std,median "What is made of each pixel's values"
uniform int first = 0; // min=0 unit=position "The first layer that counts, from 0"
uniform int last = -1; // min=-1 unit=position "The last layer that counts. −1 is the end of the axis"
uniform int count;    // = (layer_count if last < 0 else min(last + 1, layer_count)) - first

#include <selection.glsl>
#include <tally.glsl>

// Eight reads a round overlap in flight, and keep deep stacks within software GL's limit on loops.
#define ONE_LAYER(action, k) { float v = at(p, first + min(k, count - 1)); v = k < count ? v : NO_DATA; action; }
#define FOUR_LAYERS(action, k) ONE_LAYER(action, k) ONE_LAYER(action, k + 1) ONE_LAYER(action, k + 2) ONE_LAYER(action, k + 3)
#define EACH_LAYER(action) for (int k = 0; k < count; k += 8) { FOUR_LAYERS(action, k) FOUR_LAYERS(action, k + 4) }

void deviate(inout vec2 sum, inout vec2 squares, float v, float mean, float gain) {
    precise float apart = valid(v) ? (0.5 * v - 0.5 * mean) * gain : 0.0;
    add(sum, apart);
    add(squares, apart * apart);
}

float process(ivec2 p) {
    if (mode == mode_median) {
        Search s = search();
        do { EACH_LAYER(see(s, v)) } while (narrowed(s));
        return middle(s);
    }
    float grow = float(2 << findMSB(count)); // a power of two that keeps the sum from overflowing
    Tally tally = empty_tally();
    EACH_LAYER(note(tally, v, 1.0 / grow))
    if (tally.count == 0.0) return NO_DATA;
    if (mode == mode_max) return tally.high;
    if (mode == mode_min) return tally.low;
    precise float total = tally.sum.x + tally.sum.y;
    if (mode == mode_sum) return total * grow;
    float mean = clamp(total * (grow / tally.count), tally.low, tally.high);
    if (mode == mode_mean) return mean;
    float scale = clamp(0.5 * tally.high - 0.5 * tally.low, 1e-37, 1e37);
    vec2 sum = vec2(0.0), squares = vec2(0.0);
    EACH_LAYER(deviate(sum, squares, v, mean, 1.0 / scale))
    float shift = (sum.x + sum.y) / tally.count;
    return 2.0 * scale * sqrt(max((squares.x + squares.y) / tally.count - shift * shift, 0.0));
}
