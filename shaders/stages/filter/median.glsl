// The median of a square: removes specks and keeps edges.
// Where holes leave an even count, it is the mean of the middle two.
// Reference: scipy.ndimage.median_filter.
// offset: keeps
uniform int size = 3;  // min=1 max=31 slider=3,15 odd unit=px "The side of the square"
uniform int reach;     // = size // 2
uniform int offsets[]; // = [k for k in range(-reach, reach + 1)]

#include <ranks.glsl>

// Sizes 3 and 5 sort each row and then merge rows, by Batcher's networks. Nothing branches or leaves the
// registers, and the compiler drops the comparisons that cannot reach the middle.
// A row's holes become +inf and -inf in turn. Each row with an odd number of them has one +inf too many, which
// moves the median down by half a rank.

#define ORDER(i, j) { float less = min(v[i], v[j]); v[j] = max(v[i], v[j]); v[i] = less; }

float filled(ivec2 q, inout bool odd) {
    float v = at(q), filler = either(odd, -INFINITY, INFINITY);
    odd = odd == present(v);
    return either(present(v), v, filler);
}

float[3] row_of_3(ivec2 q, inout int excess) {
    bool odd = false;
    float v[3] = float[3](filled(q - ivec2(1, 0), odd), filled(q, odd), filled(q + ivec2(1, 0), odd));
    excess += int(odd);
    ORDER(0, 2) ORDER(0, 1) ORDER(1, 2)
    return v;
}

float[5] row_of_5(ivec2 q, inout int excess) {
    bool odd = false;
    float v[5] = float[5](filled(q - ivec2(2, 0), odd), filled(q - ivec2(1, 0), odd), filled(q, odd),
                          filled(q + ivec2(1, 0), odd), filled(q + ivec2(2, 0), odd));
    excess += int(odd);
    ORDER(0, 3) ORDER(1, 4) ORDER(0, 2) ORDER(1, 3) ORDER(0, 1) ORDER(2, 4) ORDER(1, 2) ORDER(3, 4) ORDER(2, 3)
    return v;
}

float[10] two_rows_of_5(ivec2 q, inout int excess) {
    float a[5] = row_of_5(q, excess), b[5] = row_of_5(q + ivec2(0, 1), excess);
    float v[10] = float[10](a[0], a[1], a[2], a[3], a[4], b[1], b[2], b[3], b[0], b[4]);
    ORDER(0, 8) ORDER(4, 9) ORDER(4, 8) ORDER(2, 6) ORDER(2, 4) ORDER(6, 8) ORDER(1, 5) ORDER(3, 7) ORDER(3, 5)
    ORDER(1, 2) ORDER(3, 4) ORDER(5, 6) ORDER(7, 8)
    return v;
}

// The value of rank r among the sorted v and the sorted last row.
#define RANK_AMONG_3(r) min(min(v[r], max(v[r - 1], last[0])), max(v[r - 2], last[1]))
#define RANK_OF_9(r) min(RANK_AMONG_3(r), max(v[r - 3], last[2]))
#define RANK_OF_25(r) min(RANK_OF_9(r), min(max(v[r - 4], last[3]), max(v[r - 5], last[4])))

float median_of_9(ivec2 p) {
    int excess = 0;
    float a[3] = row_of_3(p - ivec2(0, 1), excess), b[3] = row_of_3(p, excess);
    float last[3] = row_of_3(p + ivec2(0, 1), excess);
    float v[6] = float[6](a[0], a[1], a[2], b[1], b[0], b[2]);
    ORDER(0, 4) ORDER(2, 5) ORDER(2, 4) ORDER(1, 3) ORDER(1, 2) ORDER(3, 4)
    float middle = RANK_OF_9(4), lower = RANK_OF_9(3);
    float partner = either(excess == 1, middle, either(excess == 2, lower, min(RANK_AMONG_3(2), last[2])));
    return either(excess == 0, middle, halfway(lower, partner));
}

float median_of_25(ivec2 p) {
    int excess = 0;
    float a[10] = two_rows_of_5(p - ivec2(0, 2), excess), b[10] = two_rows_of_5(p, excess);
    float last[5] = row_of_5(p + ivec2(0, 2), excess);
    float v[20] = float[20](a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                            b[2], b[3], b[4], b[5], b[6], b[7], b[0], b[1], b[8], b[9]);
    ORDER(0, 16) ORDER(8, 18) ORDER(8, 16) ORDER(4, 12) ORDER(4, 8) ORDER(12, 16) ORDER(2, 10) ORDER(6, 14)
    ORDER(6, 10) ORDER(2, 4) ORDER(6, 8) ORDER(10, 12) ORDER(14, 16) ORDER(1, 17) ORDER(9, 19) ORDER(9, 17)
    ORDER(5, 13) ORDER(5, 9) ORDER(13, 17) ORDER(3, 11) ORDER(7, 15) ORDER(7, 11) ORDER(3, 5) ORDER(7, 9)
    ORDER(11, 13) ORDER(3, 4) ORDER(5, 6) ORDER(7, 8) ORDER(9, 10) ORDER(11, 12)
    float middle = RANK_OF_25(12);
    float even = either(excess < 2, middle, RANK_OF_25(10)), odd = either(excess < 4, RANK_OF_25(11), RANK_OF_25(9));
    return either((excess & 1) == 1, halfway(odd, even), either(excess == 2, odd, even));
}

float searched(ivec2 p) {
    Search s = search();
    do {
        for (int dy = -reach; dy <= reach; ++dy) {
            for (int dx : offsets) { see(s, at(p + ivec2(dx, dy))); }
        }
    } while (narrowed(s));
    return either(present(at(p)), middle(s), at(p));
}

// pass three: 1
float three(ivec2 p) { return either(present(at(p)), median_of_9(p), at(p)); }

// pass five: 2
float five(ivec2 p) { return either(present(at(p)), median_of_25(p), at(p)); }

// pass large: reach
// team large: 256, 46 - size
float large(ivec2 p) { return searched(p); }
void large_team(ivec2 corner) { put_medians(corner); }

// halo: reach
// team process: 128, 33 - size
// replace process: three if size == 3
// replace process: five if size == 5
// replace process: large if size > 17
float process(ivec2 p) { return searched(p); }
void process_team(ivec2 corner) { put_medians(corner); }
