// Adaptive histogram equalisation with a limit on contrast (CLAHE), from 0 to 1.
// Values from low to high are counted in 256 levels for each tile. Tiles, clipping and blending are OpenCV's, not
// scikit-image's. The result is not rounded, and values between two levels are interpolated.
// Reference: cv2.createCLAHE, over 255.
// edge: mirror
// offset: cancels
uniform float clip_limit = 3.0; // min=0 max=256 slider=1,40 log "The most that contrast may rise by. 0 is no limit"
uniform int tiles = 8;          // min=1 max=32 "Tiles along each side"
uniform float low = 0.0;        // unit=data auto=low "The value of the first level"
uniform float high = 1.0;       // unit=data auto=high "The value of the last level"
uniform float gain;             // = min(510 / (high - low), 1e38) if high > low else 0
uniform int padded;             // = width % tiles + height % tiles > 0
uniform ivec2 tile;             // = (width // tiles + padded, height // tiles + padded)

// A pass can only gather, so each entry of a histogram counts four levels for itself. Rows are counted first,
// which spreads the work and keeps the loops short.

float level(float v) {
    precise float above = 0.5 * v - 0.5 * low;
    return clamp(above * gain, 0.0, 255.0);
}

// pass row_counts: tiles, 0
// cells row_counts: tile[0], 1, 64
vec4 row_counts(ivec2 entry) {
    ivec4 wanted = 4 * (entry.x & 63) + ivec4(0, 1, 2, 3);
    vec4 sum = vec4(0.0);
    for (int x = 0; x < tile.x; ++x) {
        float v = at(ivec2((entry.x >> 6) * tile.x + x, entry.y));
        sum += vec4(equal(ivec4(valid(v) ? int(level(v) + 0.5) : -1), wanted));
    }
    return sum;
}

// pass counts: 0, tiles
// cells counts: tile[0], tile[1], 64
vec4 counts(ivec2 entry) {
    ivec4 sum = ivec4(0);
    for (int y = 0; y < tile.y; ++y) sum += ivec4(row_counts_at(ivec2(entry.x, entry.y * tile.y + y)));
    return vec4(sum);
}

int total_of(ivec4 four) { return four.x + four.y + four.z + four.w; }

// The tone of each level. What the limit cuts off is dealt out evenly, and the remainder at equal steps.
// pass tones: 0
// cells tones: tile[0], tile[1], 256
float tones(ivec2 entry) {
    ivec2 first = ivec2((entry.x >> 8) * 64, entry.y);
    int own = entry.x & 255, total = 0, kept = 0, through = 0;
    for (int k = 0; k < 64; ++k) total += total_of(ivec4(counts_at(first + ivec2(k, 0))));
    int limit = clip_limit > 0.0 ? max(1, int(clip_limit * float(total) / 256.0)) : total;
    for (int k = 0; k < 64; ++k) {
        ivec4 clipped = min(ivec4(counts_at(first + ivec2(k, 0))), limit);
        kept += total_of(clipped);
        through += total_of(clipped * ivec4(lessThanEqual(4 * k + ivec4(0, 1, 2, 3), ivec4(own))));
    }
    int remainder = (total - kept) & 255;
    through += ((total - kept) >> 8) * (own + 1) + min(remainder, own / (256 / max(remainder, 1)) + 1);
    return total > 0 ? float(through) / float(total) : NO_DATA;
}

// halo: tile[0], tile[1]
float process(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return centre;
    float place = level(centre);
    int lower = min(int(place), 254);
    ivec2 after = (2 * p + tile) / (2 * tile), last = (image_size - 1) / tile;
    vec2 share = vec2(2 * p + tile - 2 * tile * after) / vec2(2 * tile), sum = vec2(0.0);
    for (int k = 0; k < 4; ++k) {
        ivec2 side = ivec2(k & 1, k >> 1), cell = clamp(after - 1 + side, ivec2(0), last);
        vec2 weights = mix(1.0 - share, share, bvec2(side));
        ivec2 entry = ivec2(256 * cell.x + lower, cell.y);
        float a = tones_at(entry), b = tones_at(entry + ivec2(1, 0));
        if (valid(a)) sum += weights.x * weights.y * vec2(mix(a, b, place - float(lower)), 1.0);
    }
    return min(sum.x / sum.y, 1.0);
}
