// All the passes of a stage whose result follows from each pixel and the gaussian of the input there. Declare
// `sigma` before including this, and define `float from_blur(float centre, float blurred)` and the constant
// NEEDS_CENTRE, which says whether that reads `centre`. Holes stay holes.

#include <gauss.glsl>

float[16] finished(float blurred[16], float centre[16]) {
    for (int k : lanes) { centre[k] = either(valid(centre[k]), from_blur(centre[k], blurred[k]), centre[k]); }
    return centre;
}

// pass at_once: span
// run at_once: 4, 4, 8
float[16] at_once_run(ivec2 p) {
    float blurred[16];
    BLUR_SQUARE(blurred, at_hold, at_held)
    return finished(blurred, at_held(ivec2(0)));
}

// pass rows: span, 0
// run rows: 16, 1
vec2[16] rows_run(ivec2 p) {
    vec2 rows[16];
    BLUR_ROWS(rows, at_run, p)
    return rows;
}

// halo: 0, span
// run process: 1, 16
// replace process: at_once if narrow
float[16] process_run(ivec2 p) {
    float blurred[16];
    BLUR_COLUMNS(blurred, rows_at_run, p)
    if (!line.whole || NEEDS_CENTRE) blurred = finished(blurred, at_run(p));
    return blurred;
}
