// The passes of labelling: union-find over runs, after Jaiganesh and Burtscher's ECL-CC (2018).
//
// A row is packed into words of 32 pixels, and a run is a stretch of set bits within one word. Runs are numbered in
// the order of their pixels, and a set's root is its lowest, so ranking the roots gives SciPy's labels.

#include "../common.glsl"
#include "../statistics/keys.glsl"

#ifdef PAINT
#define ACCESS readonly
#else
#define ACCESS coherent
#endif
layout(std430, binding = 0) buffer Bits { uvec2 bits[]; };             // for each word: its objects, and its holes
layout(std430, binding = 1) ACCESS buffer Parents { uint parents[]; }; // for each run, with 16 places for each word
layout(std430, binding = 2) ACCESS buffer Sizes { uint sizes[]; };     // a root's area, and then its rank in its row
layout(std430, binding = 3) ACCESS buffer Totals {
    uint count, cut_short, ranked_rows;
    uint rows[]; // the objects that begin in each, and then those before it
};

uniform sampler2DArray image;
uniform ivec3 image_start, start; // the first texels of the input and of the labels
uniform ivec3 size;               // columns, rows, and words in a row
uniform float level;
uniform int diagonal, min_area;

uint index_of(ivec2 word) { return uint(word.y * size.z + word.x); }
uint starts_of(uint set) { return set & ~(set << 1); }
uint runs_in(uint set) { return uint(bitCount(starts_of(set))); }
uint run_at(uint index, uint set, int bit) { return 16u * index + runs_in(set & 0xffffffffu >> 31 - bit) - 1u; }

uint set_at(ivec2 word) { return word.x < 0 || word.x >= size.z || word.y < 0 ? 0u : bits[index_of(word)].x; }

#if defined(PACK) || defined(JOIN) || defined(FLATTEN)
layout(local_size_x = 8, local_size_y = 32) in;

// Software GL silently ends all of an invocation's loops after 65,535 rounds. This one then does not run either.
void check_loops() {
    int rounds = 0;
    while (rounds <= diagonal + 1) ++rounds;
    if (rounds != diagonal + 2) cut_short = 1u;
}
#endif

#if defined(PACK)
void main() {
    ivec2 word = ivec2(gl_GlobalInvocationID.xy);
    if (word.x >= size.z || word.y >= size.y) return;
    if (word == ivec2(0)) cut_short = ranked_rows = 0u;
    uvec2 own = uvec2(0u);
    for (int bit = 0; bit < 32; ++bit) {
        float v = texelFetch(image, image_start + ivec3(min(32 * word.x + bit, size.x - 1), word.y, 0), 0).x;
        own |= uvec2(key_of(v) > key_of(level), missing(v)) << bit;
    }
    own.x &= ~own.y & 0xffffffffu >> max(0, 32 * word.x + 32 - size.x);
    uint first = 16u * index_of(word);
    bits[index_of(word)] = own;
    for (uint run = first; run < first + runs_in(own.x); ++run) {
        parents[run] = run;
        sizes[run] = 0u;
    }
}

#elif defined(JOIN)
// It shortens the path as it goes. Only runs that are no roots are written, so that cannot undo a join.
uint root_of(uint run) {
    uint parent = parents[run];
    while (parent != run) {
        uint further = parents[parent];
        if (further != parent) parents[run] = further;
        run = parent;
        parent = further;
    }
    return run;
}

void join(uint a, uint b) {
    a = root_of(a);
    b = root_of(b);
    while (a != b) {
        uint high = max(a, b);
        b = min(a, b);
        uint found = atomicCompSwap(parents[high], high, b);
        a = found == high ? b : root_of(found);
    }
}

// Joins each of the word's `pixels` to the one that lies `away` from it.
void join_each(ivec2 word, uint own, uint pixels, ivec2 away) {
    while (pixels != 0u) {
        int bit = findLSB(pixels), column = 32 * word.x + bit + away.x;
        uint other = index_of(ivec2(column >> 5, word.y + away.y));
        join(run_at(index_of(word), own, bit), run_at(other, bits[other].x, column & 31));
        pixels &= pixels - 1u;
    }
}

// Neighbours that other joins connect anyway are passed over.
void main() {
    ivec2 word = ivec2(gl_GlobalInvocationID.xy);
    uint own = word.y < size.y ? set_at(word) : 0u;
    if (own == 0u) return;
    uint left = own << 1 | set_at(word - ivec2(1, 0)) >> 31, above = set_at(word - ivec2(0, 1));
    uint above_left = above << 1 | set_at(word - 1) >> 31;
    join_each(word, own, own & left & 1u, ivec2(-1, 0));
    join_each(word, own, own & above & ~(left & above_left), ivec2(0, -1));
    if (diagonal == 1) {
        uint right = own >> 1 | set_at(word + ivec2(1, 0)) << 31;
        uint above_right = above >> 1 | set_at(word + ivec2(1, -1)) << 31;
        join_each(word, own, own & above_left & ~(above | left), ivec2(-1, -1));
        join_each(word, own, own & above_right & ~(above | right), ivec2(1, -1));
    }
    check_loops();
}

#elif defined(FLATTEN)
// Points each run to its root. An area is counted only as far as `min_area`, which spares a large object's atomics.
void main() {
    ivec2 word = ivec2(gl_GlobalInvocationID.xy);
    uint left = word.y < size.y ? set_at(word) : 0u, run = 16u * index_of(word);
    while (left != 0u) {
        uint later = left & left + (left & ~(left - 1u)), parent = parents[run], further = parents[parent];
        while (further != parent) {
            parents[run] = parent = further;
            further = parents[parent];
        }
        if (min_area > 1 && sizes[parent] < uint(min_area)) atomicAdd(sizes[parent], uint(bitCount(left ^ later)));
        left = later;
        ++run;
    }
    check_loops();
}

#elif defined(RANK)
// A work group takes a row. The one that finishes last sums up the rows.
const uint THREADS = 128u;
layout(local_size_x = 128) in;
shared uint sums[THREADS];
shared bool closes;

// The sum of what the invocations before this one give.
uint sum_before(uint own) {
    uint thread = gl_LocalInvocationIndex;
    sums[thread] = own;
    barrier();
    for (uint reach = 1u; reach < THREADS; reach *= 2u) {
        uint before = thread >= reach ? sums[thread - reach] : 0u;
        barrier();
        sums[thread] += before;
        barrier();
    }
    return sums[thread] - own;
}

// This invocation's share of so many items: the first, and the end.
uvec2 share_of(int items) {
    uint each = (uint(items) + THREADS - 1u) / THREADS;
    return min(each * (gl_LocalInvocationIndex + uvec2(0u, 1u)), uint(items));
}

// Counts on from `rank` over the roots that are large enough.
uint ranked(uvec2 words, uint rank, bool stores) {
    for (uint index = words.x; index < words.y; ++index) {
        for (uint run = 16u * index, end = run + runs_in(bits[index].x); run < end; ++run) {
            if (parents[run] != run) continue;
            bool kept = min_area <= 1 || sizes[run] >= uint(min_area);
            rank += uint(kept);
            if (stores) sizes[run] = kept ? rank : 0u;
        }
    }
    return rank;
}

void main() {
    uvec2 words = share_of(size.z) + gl_WorkGroupID.x * uint(size.z);
    uint total = ranked(words, sum_before(ranked(words, 0u, false)), true);
    bool last = gl_LocalInvocationIndex == THREADS - 1u;
    if (last) {
        rows[gl_WorkGroupID.x] = total;
        memoryBarrierBuffer();
        closes = atomicAdd(ranked_rows, 1u) == uint(size.y) - 1u;
    }
    barrier();
    if (closes) {
        memoryBarrierBuffer();
        uvec2 own = share_of(size.y);
        total = 0u;
        for (uint row = own.x; row < own.y; ++row) total += rows[row];
        total = sum_before(total);
        for (uint row = own.x; row < own.y; ++row) total += atomicExchange(rows[row], total);
        if (last) count = total;
    }
}

#else
layout(local_size_x = 64, local_size_y = 4) in;
layout(r32f, binding = 0) writeonly uniform image2DArray labels;

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, 4);
    for (int end = min(p.y + 4, p.x < size.x ? size.y : 0); p.y < end; ++p.y) {
        uint index = index_of(ivec2(p.x >> 5, p.y)), label = 0u;
        uvec2 own = bits[index], here = own >> (p.x & 31) & 1u;
        if (here.x == 1u) {
            uint root = parents[run_at(index, own.x, p.x & 31)], rank = sizes[root];
            label = rank == 0u ? 0u : rows[root / uint(16 * size.z)] + rank;
        }
        imageStore(labels, start + ivec3(p, 0), vec4(here.y == 1u ? NO_DATA : float(label)));
    }
}
#endif
