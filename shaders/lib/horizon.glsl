// The rays along which the horizon is sought. Declare `directions` and `radius` before including this.
//
// Radii run from 1 in steps of a third; offsets are rounded and repeats dropped. Each entry is (pixels to
// the left, pixels up), and (0, 0) ends a ray.

uniform ivec2 rays[]; // = [tap for a in [2 * pi / directions * d for d in range(directions)]
                      //    for tap in unique([(round(sin(a) * (k / 3 + 1)), round(cos(a) * (k / 3 + 1)))
                      //                       for k in range(3 * radius - 2)]) + [(0, 0)]]

// The larger of `steepest` and the rise over run from the centre to this tap. A hole changes nothing.
float steeper(float steepest, ivec2 p, float centre, ivec2 tap) {
    float v = at(p + ivec2(-fs_right * tap.x, up * tap.y));
    vec2 run = vec2(-tap.x, tap.y) * pixel_size;
    if (fs_turned) run = fs_to_map * run; // the grid's axes may not be square on the ground
    return present(v) ? max(steepest, (v - centre) * inversesqrt(dot(run, run))) : steepest;
}
