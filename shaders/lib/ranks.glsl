// The exact median of a square of any `size` up to 31, for a team of 128 or 256. Declare `size` before including
// this. A team of 128 computes 33 − size pixels a side, and one of 256 computes 46 − size.
//
// The team sorts the tile that its pixels' squares cover, once. For each column and each row of the tile, a bit set
// then says which ranks lie there. The ranks in a square are its columns' set and its rows', so a median is found
// by counting bits, 32 ranks at a time, whatever the size.

#include <selection.glsl>

uniform int eight[]; // = range(8)

#define KEYS (8 * members)
#define WORDS (KEYS / 32)
#define SIDE (members == 128 ? 32 : 45)
#define LINES (2 * SIDE + 1) // the columns and then the rows. An odd number keeps the words' banks apart.
const int HOLE = 0x7fffffff;

shared int sets[WORDS * LINES]; // first the keys, and after them the counts of equal keys
shared int places[KEYS / 2];    // in the tile, of each rank, 16 bits each
shared int filled_ranks;

// Where a key is kept, so that no stride of the sort meets in one bank.
int banked(int i) { return i ^ (i >> 3 & 31); }

#define SWAP(i, j) { int less = min(v[i], v[j]); v[j] = max(v[i], v[j]); v[i] = less; }

// A bitonic sort. Each member takes three of its steps on eight keys in registers. Inverted keys sort downwards.
void sort_keys(int v[8]) {
    int down = -(member & 1);
    for (int k : eight) { v[k] ^= down; }
    SWAP(0, 2) SWAP(1, 3) SWAP(4, 6) SWAP(5, 7) SWAP(0, 4) SWAP(1, 5) SWAP(2, 6) SWAP(3, 7) SWAP(0, 1) SWAP(2, 3)
    SWAP(4, 5) SWAP(6, 7) SWAP(2, 4) SWAP(3, 5) SWAP(1, 4) SWAP(3, 6) SWAP(1, 2) SWAP(3, 4) SWAP(5, 6)
    for (int k : eight) { sets[banked(8 * member + k)] = v[k] ^ down; }
    barrier();
    for (int level = 4; 1 << level <= KEYS; ++level) {
        for (int top = level; top > 0; top -= 3) {
            int low = max(top - 3, 0), first = (member >> low << low + 3) | (member & (1 << low) - 1), place[8];
            down = -(first >> level & 1);
            for (int k : eight) {
                place[k] = banked(first) ^ banked(k << low);
                v[k] = sets[place[k]] ^ down;
            }
            SWAP(0, 4) SWAP(1, 5) SWAP(2, 6) SWAP(3, 7) SWAP(0, 2) SWAP(1, 3) SWAP(4, 6) SWAP(5, 7)
            SWAP(0, 1) SWAP(2, 3) SWAP(4, 5) SWAP(6, 7)
            for (int k : eight) { sets[place[k]] = v[k] ^ down; }
            barrier();
        }
    }
}

// Fills `places`, `filled_ranks`, and `sets` with the ranks in each `size` columns, or rows, from a given one on.
void rank_tile(ivec2 corner) {
    int own[8], rank[8];
    for (int k : eight) {
        int i = min(member + k * members, SIDE * SIDE - 1);
        float v = at(corner + ivec2(uint(i) % uint(SIDE), uint(i) / uint(SIDE)));
        own[k] = valid(v) ? ordered(floatBitsToInt(v)) : HOLE;
        sets[KEYS + member + k * members] = places[(member + k * members) >> 1] = 0;
        rank[k] = 0;
    }
    if (member == 0) filled_ranks = KEYS;
    sort_keys(own);
    for (int stride = KEYS / 2; stride > 0; stride >>= 1) {
        for (int k : eight) { rank[k] += stride & -int(sets[banked(rank[k] + stride - 1)] < own[k]); }
    }
    for (int k : eight) {
        if (own[k] == HOLE) filled_ranks = rank[k];
        rank[k] += atomicAdd(sets[KEYS + rank[k]], 1); // equal keys take their ranks in any order
    }
    barrier();
    for (int i = member; i < WORDS * LINES; i += members) sets[i] = 0;
    barrier();
    for (int k : eight) {
        uint i = uint(member + k * members);
        int first = (rank[k] >> 5) * LINES, bit = 1 << (rank[k] & 31), x = int(i % uint(SIDE)), y = int(i / uint(SIDE));
        if (y < SIDE) {
            atomicOr(sets[first + x], bit);
            atomicOr(sets[first + SIDE + y], bit);
            atomicOr(places[rank[k] >> 1], (x | y << 8) << 16 * (rank[k] & 1));
        }
    }
    barrier();
    if (member < 2 * WORDS) {
        int first = member % WORDS * LINES + member / WORDS * SIDE, within = 0, leaving = 0;
        for (int i = 0; i < size - 1; ++i) within |= sets[first + i];
        for (int i = 0; i <= SIDE - size; ++i) {
            within ^= leaving ^ sets[first + i + size - 1];
            leaving = sets[first + i];
            sets[first + i] = within;
        }
    }
    barrier();
}

uint ranks_in(ivec2 square, int word) { return uint(sets[word * LINES + square.x] & sets[word * LINES + SIDE + square.y]); }

// The place in the tile of the value that `wanted` others of the square come before.
ivec2 ranked(ivec2 square, int wanted) {
    int word = -4;
    uvec4 bits;
    ivec4 counts = ivec4(0);
    do {
        wanted -= counts.w;
        word += 4;
        bits = uvec4(ranks_in(square, word), ranks_in(square, word + 1),
                     ranks_in(square, word + 2), ranks_in(square, word + 3));
        counts = bitCount(bits);
        counts.yw += counts.xz;
        counts.zw += counts.y;
    } while (counts.w <= wanted && word < WORDS - 4);
    ivec3 past = ivec3(lessThanEqual(counts.xyz, ivec3(wanted)));
    int rank = 32 * (word + past.x + past.y + past.z);
    uint set = ranks_in(square, rank >> 5);
    wanted -= max(past.x * counts.x, max(past.y * counts.y, past.z * counts.z));
    for (int stride = 16; stride > 0; stride >>= 1) {
        rank += stride & -int(bitCount(set << 32 - (rank & 31) - stride) <= wanted);
    }
    int place = places[rank >> 1] >> 16 * (rank & 1);
    return ivec2(place, place >> 8) & 255;
}

void put_medians(ivec2 corner) {
    rank_tile(corner - size / 2);
    int side = SIDE + 1 - size, filled = filled_ranks;
    float per_row = 1.0 / float(side);
    for (int i = member; i < side * side; i += members) {
        int row = int((float(i) + 0.5) * per_row), count = size * size;
        ivec2 square = ivec2(i - row * side, row);
        float centre = at(corner + square);
        for (int first = filled; first < KEYS; first = (first | 31) + 1) {
            count -= bitCount(ranks_in(square, first >> 5) >> (first & 31));
        }
        float median = at(corner - size / 2 + ranked(square, (count - 1) >> 1));
        if ((count & 1) == 0) median = halfway(median, at(corner - size / 2 + ranked(square, count >> 1)));
        put(corner + square, either(valid(centre), median, centre));
    }
}
