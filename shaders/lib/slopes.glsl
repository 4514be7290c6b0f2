// First derivatives of a gaussian, in runs of 8. Declare `spread`, its standard deviation, and `reach` before
// including this. The pass that calls slopes_of() has the run "1, 8" and the halo "0, span".
//
// In each direction a missing neighbour takes the centre's value.

uniform int run_length; // = 8
uniform int span;       // = reach + -reach % 4

const bool SWEEPS_REMAINDERS = true;

#include <sweep.glsl>

// One component of a pass's values, where the first says whether there are any.
vec3[8] component(vec3 values[8], int c) {
    for (int i : lanes) { values[i] = vec3(values[i][c], 0.0, float(valid(values[i].x))); }
    return values;
}

vec3[8] halved(float values[8]) {
    vec3 items[8];
    for (int i : lanes) { items[i] = vec3(0.5 * values[i], 0.0, float(valid(values[i]))); }
    return items;
}

// Half of: the pixel, what smoothing along the row adds to it, and the derivative along the row.
// pass rows: span, 0
// run rows: 8, 1
vec3[8] rows_run(ivec2 p) {
    Sweep level = sweep(spread, reach, false), rise = sweep(spread, reach, true);
    do {
        vec3 items[8] = halved(at_run(p + ivec2(level.next, 0)));
        take(level, items);
        take(rise, items);
    } while (level.next < level.end);
    vec3 rows[8] = halved(at_run(p));
    float levels[8] = swept_from(level, rows), rises[8] = swept_from(rise, rows);
    for (int j : lanes) { rows[j] = vec3(either(positive(rows[j].z), rows[j].x, NO_DATA), levels[j], rises[j]); }
    return rows;
}

vec3[8] smoothed(vec3 rows[8]) {
    for (int i : lanes) { rows[i].z = float(valid(rows[i].x)); }
    return rows;
}

// Per column and per row, or no data where the centre is not valid.
vec2[8] slopes_of(ivec2 p) {
    Sweep across = sweep(spread, reach, false), down = sweep(spread, reach, true);
    do {
        vec3 rows[8] = rows_at_run(p + ivec2(0, across.next));
        take(across, component(rows, 2));
        take(down, smoothed(rows));
    } while (across.next < across.end);
    vec3 own[8] = rows_at_run(p);
    float x[8] = swept_from(across, component(own, 2)), y[8] = swept_from(down, own);
    vec2 slopes[8];
    for (int j : lanes) {
        slopes[j] = vec2(either(valid(own[j].x), 2.0 * (own[j].z + x[j]), NO_DATA),
                         either(valid(own[j].x), 2.0 * y[j], NO_DATA));
    }
    return slopes;
}
