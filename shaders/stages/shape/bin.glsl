// Merges each square of pixels into one.
// NaN and infinities are left out, and a square with nothing else has no data. Partial squares at the far edges are dropped.
// Reference: skimage.measure.block_reduce, with NumPy's nanmean, nansum, nanmax and nanmin.
// pass columns: 0
// result grid columns: width, down, 1, 0, 0, 0, factor, 0
// pass at_once: 0
// result grid at_once: across, down, factor, 0, 0, 0, factor, 0
// result grid: across, down, factor, 0, 0, 0, 1, 0
// replace process: at_once if factor <= 4
// halo: 0
// edge: missing
// offset mode: keeps, true, keeps, keeps
// require: factor <= min(width, height) "The factor is larger than a side of the image, so nothing is left."
uniform int factor = 2; // min=1 max=4096 slider=1,32 "The side of a square, in pixels"
uniform int mode = 0;   // choices=mean,sum,max,min "What is made of a square's values"
uniform int across;     // = int(width / factor)
uniform int down;       // = int(height / factor)
uniform float grow;     // = 2 ** ceil(2 * log2(factor))

#include <tally.glsl>

float merged(Tally tally) {
    precise float total = tally.sum.x + tally.sum.y;
    float mean = clamp(total * (grow / tally.count), tally.low, tally.high);
    float v = mode == mode_mean ? mean : mode == mode_sum ? total * grow : mode == mode_max ? tally.high : tally.low;
    return tally.count > 0.0 ? v : NO_DATA;
}

float at_once(ivec2 p) {
    Tally tally = empty_tally();
    for (int y = 0; y < factor; ++y) {
        for (int x = 0; x < factor; ++x) note(tally, at(p * factor + ivec2(x, y)), 1.0 / grow);
    }
    return merged(tally);
}

// Large squares are few, so they would leave most of a GPU idle. Their columns are many, and lie side by side in memory.
vec4 columns(ivec2 p) {
    Tally tally = empty_tally();
    for (int y = 0; y < factor; ++y) note(tally, at(ivec2(p.x, p.y * factor + y)), 1.0 / grow);
    precise float total = tally.sum.x + tally.sum.y;
    return vec4(tally.low, tally.high, tally.count, total);
}

float process(ivec2 p) {
    Tally tally = empty_tally();
    for (int x = 0; x < factor; ++x) {
        vec4 column = columns_at(ivec2(p.x * factor + x, p.y));
        column = missing(column.z) ? vec4(INFINITY, -INFINITY, 0.0, 0.0) : column; // a preview can overhang its input
        tally = Tally(min(tally.low, column.x), max(tally.high, column.y), tally.count + column.z, tally.sum);
        add(tally.sum, column.w);
    }
    return merged(tally);
}
