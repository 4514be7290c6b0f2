// All the passes of a stage that merges the pixels of a square, at a cost that hardly depends on its size. Declare
// the odd `size` and the fixed `run_length` (8 or 16) before including this, and define:
//
//     GROUP, NOTHING                   the type of some merged pixels, and its value for none
//     GROUP lone(float v)              one pixel, which may be a hole
//     GROUP merged(GROUP a, GROUP b)   and `either` for two groups
//     GROUP merged(GROUP[run_length])  all of these
//     GROUP repeated(GROUP, int)       each of its pixels that many times
//     STORED, stored(GROUP), restored(STORED)   a group between two passes
//     float from_square(float centre, GROUP square)   the result, where the stage's input is valid
//
// This is the method of van Herk and of Gil and Werman, along the rows and then the columns. A line is cut every
// size − 1 pixels, so that a window is the end of one piece and the start of the next. One backward and one forward
// scan give those for a whole run. The rest of the last piece is the core. In a `wide` window most of that comes
// from cells of 16 pixels. The edge mode must be `reflect`.

uniform int reach;   // = size // 2
uniform int wide;    // = size > 6 * run_length
uniform int piece;   // = max(1, size - 1)
uniform int cuts;    // = sum(2 ** j for j in range(0, run_length + 1, piece))
uniform int last;    // = run_length + -run_length % piece - reach
uniform int lanes[]; // = range(run_length)

GROUP[run_length] groups_of(STORED values[run_length]) {
    GROUP groups[run_length];
    for (int i : lanes) { groups[i] = restored(values[i]); }
    return groups;
}

STORED[run_length] to_store(GROUP groups[run_length]) {
    STORED values[run_length];
    for (int i : lanes) { values[i] = stored(groups[i]); }
    return values;
}

GROUP[run_length] pixels(ivec2 p) {
    float values[run_length] = at_run(p);
    GROUP groups[run_length];
    for (int i : lanes) { groups[i] = lone(values[i]); }
    return groups;
}

GROUP with_first(GROUP core, GROUP items[run_length], int count, int times) {
    for (int i : lanes) { items[i] = either(i < count, items[i], NOTHING); }
    return merged(core, repeated(merged(items), times));
}

GROUP[run_length] scanned(GROUP starts[run_length], GROUP core, GROUP ends[run_length]) {
    for (int i : lanes) {
        int j = run_length - 1 - i;
        starts[j] = core = merged(either((cuts & 2 << j) != 0, NOTHING, core), starts[j]);
    }
    for (int j : lanes) {
        core = j == 0 ? ends[0] : merged(either((cuts & 1 << j) != 0, NOTHING, core), ends[j]);
        starts[j] = merged(starts[j], core);
    }
    return starts;
}

// The pixels inside the image that the line from x to `end` begins with, reflected or not, and how many times over.
// It moves x past them.
ivec3 stretch(inout int x, int end, int side) {
    int phase = fs_phase(x, side), count = min(end - x, (phase < side ? side : 2 * side) - phase);
    int times = count == side ? (end - x) / side : 1;
    x += count * times;
    return ivec3(phase < side ? ivec2(phase, phase + count) : 2 * side - ivec2(phase + count, phase), times);
}

// Each sets `groups` to the windows of the run at p. `read` gives a run of groups, and `along` is the line's axis.
#define SLIDE(read, along) GROUP core = NOTHING; \
    int x = run_length - reach; \
    if (x < last) do { core = with_first(core, read(p + x * along), last - x, 1); } while ((x += run_length) < last); \
    GROUP groups[run_length] = scanned(read(p - reach * along), core, read(p + reach * along));

#define SLIDE_WIDE(read, read_cells, along) GROUP core = NOTHING; \
    int own = p.x * along.x + p.y * along.y, x = own + run_length - reach; \
    ivec2 line = p - own * along; \
    do { \
        ivec3 part = stretch(x, own + last, image_size.x * along.x + image_size.y * along.y); \
        ivec2 cells = ivec2(part.x + 15, part.y) >> 4, skipped = cells.x < cells.y ? 16 * cells : part.yy; \
        do { core = with_first(core, groups_of(read_cells(line + cells.x * along)), cells.y - cells.x, part.z); } \
        while ((cells.x += run_length) < cells.y); \
        part.x = part.x == skipped.x ? skipped.y : part.x; \
        if (part.x < part.y) do { \
            int count = min(run_length, (part.x < skipped.x ? skipped.x : part.y) - part.x); \
            core = with_first(core, read(line + part.x * along), count, part.z); \
            part.x = part.x + count == skipped.x ? skipped.y : part.x + count; \
        } while (part.x < part.y); \
    } while (x < own + last); \
    GROUP groups[run_length] = scanned(read(p - reach * along), core, read(p + reach * along));

// As a run, neighbouring invocations lie one below the other, and so read neighbouring texels.
// pass row_cells: 0
// cells row_cells: 16, 1
// run row_cells: 1, 1
STORED[1] row_cells_run(ivec2 cell) {
    GROUP all = NOTHING, items[run_length];
    for (int first = 0; first < 16; first += run_length) {
        for (int i : lanes) { items[i] = lone(at(ivec2(16 * cell.x + first + i, cell.y))); }
        all = merged(all, merged(items));
    }
    return STORED[1](stored(all));
}

// pass wide_rows: reach, 0
// run wide_rows: run_length, 1
STORED[run_length] wide_rows_run(ivec2 p) {
    SLIDE_WIDE(pixels, row_cells_at_run, ivec2(1, 0))
    return to_store(groups);
}

// pass rows: reach, 0
// run rows: run_length, 1
// replace rows: wide_rows if wide
STORED[run_length] rows_run(ivec2 p) {
    SLIDE(pixels, ivec2(1, 0))
    return to_store(groups);
}

GROUP[run_length] row_groups(ivec2 p) { return groups_of(rows_at_run(p)); }

// pass column_cells: 0
// cells column_cells: 1, 16
STORED column_cells(ivec2 cell) {
    GROUP all = NOTHING, items[run_length];
    for (int first = 0; first < 16; first += run_length) {
        for (int i : lanes) { items[i] = restored(rows_at(ivec2(cell.x, 16 * cell.y + first + i))); }
        all = merged(all, merged(items));
    }
    return stored(all);
}

float[run_length] finished(float result[run_length], GROUP groups[run_length]) {
    for (int j : lanes) { result[j] = either(valid(result[j]), from_square(result[j], groups[j]), result[j]); }
    return result;
}

// pass widely: 0, reach
// run widely: 1, run_length
float[run_length] widely_run(ivec2 p) {
    SLIDE_WIDE(row_groups, column_cells_at_run, ivec2(0, 1))
    return finished(original_run(p), groups);
}

// halo: 0, reach
// run process: 1, run_length
// replace process: widely if wide
float[run_length] process_run(ivec2 p) {
    float centre[run_length] = original_run(p);
    SLIDE(row_groups, ivec2(0, 1))
    return finished(centre, groups);
}
