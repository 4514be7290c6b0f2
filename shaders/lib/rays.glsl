// The pass of a stage that finds the horizon along rays. Declare `directions`, `radius` and `min_radius` before
// including this, and define:
//
//     const float LOWEST                    the tangent of a ray that meets nothing higher
//     NEGATIVE                              a constant: whether the terrain is turned upside down
//     vec2 seen(vec2 sums, float tangent)   the sums with one more ray
//     float from_sums(vec2 sums)            the result
//
// A pixel by itself and a run must give the same bits, so all arithmetic here and in those functions is `precise`,
// and every multiply-add is spelled out.
// halo: radius
// require: min_radius <= radius "min_radius must not be above radius."
// run process: 1, run_length, margin

#include <positive.glsl>

uniform int run_length; // = 16
uniform int margin;     // = 28
uniform int lanes[];    // = range(run_length)

// Radii run from the least in steps of a third; offsets are rounded and repeats dropped. Each entry is (pixels to the left,
// pixels up, one over the distance in pixels), with a minus sign at a ray's end. Rays come in pairs of entries.
uniform vec3 rays[]; // = [(tap[0], tap[1], (1 - 2.0 * (tap[0] == end[0] and tap[1] == end[1])) / hypot(tap[0], tap[1]))
                     //    for a in [2 * pi / directions * d for d in range(directions)]
                     //    for taps in [unique([(round(sin(a) * (k / 3 + min_radius)), round(cos(a) * (k / 3 + min_radius)))
                     //                         for k in range(3 * (radius - min_radius) + 1)])]
                     //    for end in [taps[-1]]
                     //    for tap in ([taps[0]] + taps if len(taps) % 2 else taps)]

ivec2 offset_of(vec2 tap) { return ivec2(tap) * ivec2(-fs_right, up); }

// Rise over run. Where all pixels are the same square, the run is in pixels, and is converted once for each ray.
float rise(float v, float centre, vec3 tap) {
    precise vec2 run = vec2(-tap.x, tap.y) * pixel_size;
    if (fs_turned) run = fs_to_map[0] * run.x + fs_to_map[1] * run.y; // the grid's axes may not be square on the ground
    precise float tangent = (NEGATIVE ? centre - v : v - centre) * (fs_square ? abs(tap.z) : inversesqrt(run.x * run.x + run.y * run.y));
    return tangent;
}

vec2 seen_along(vec2 sums, float steepest) {
    precise float tangent = fs_square ? steepest * (1.0 / pixel_size.x) : steepest;
    return seen(sums, tangent);
}

float process(ivec2 p) {
    float centre = at(p), steepest = LOWEST;
    vec2 sums = vec2(0.0);
    bool second = false;
    for (vec3 tap : rays) {
        float v = at(p + offset_of(tap.xy));
        steepest = present(v) ? max(steepest, rise(v, centre, tap)) : steepest;
        if (second && tap.z < 0.0) {
            sums = seen_along(sums, steepest);
            steepest = LOWEST;
        }
        second = !second;
    }
    return valid(centre) ? from_sums(sums) : centre;
}

// The least of the offsets to hold, so that a ray which has got to `offset` stays among them for longest.
ivec2 ahead(ivec2 offset, int ray) {
    float angle = 6.283185307 * float(ray) / float(directions);
    ivec2 forwards = ivec2(greaterThan(vec2(offset_of(vec2(1.0))) * vec2(sin(angle), cos(angle)), vec2(0.0)));
    ivec2 passed = max(abs(offset) - 2, 0);
    return 2 * radius <= margin ? ivec2(-radius) : forwards * passed - (1 - forwards) * (passed + margin);
}

float[run_length] process_run(ivec2 p) {
    float centre[run_length] = at_run(p), tangent[run_length];
    vec2 sums[run_length];
    for (int k : lanes) { sums[k] = vec2(0.0); }
    int index = 0, ray = 0;
    vec3 first = rays_at(0), second = rays_at(1);
    ivec2 held = ivec2(1000);
    do {
        for (int k : lanes) { tangent[k] = LOWEST; }
        // Two taps at a time give the next two the time to arrive.
        vec3 a, b;
        do {
            a = first;
            b = second;
            ivec2 near = offset_of(a.xy), far = offset_of(b.xy);
            index += 2;
            first = rays_at(index);
            second = rays_at(index + 1);
            uvec2 within = max(uvec2(near - held), uvec2(far - held));
            if (max(within.x, within.y) > uint(margin)) {
                held = ahead(near, ray);
                at_hold(held, min(margin, 2 * radius), NEGATIVE ? INFINITY : -INFINITY);
            }
            float nearer[run_length] = at_held(near), farther[run_length] = at_held(far);
            for (int k : lanes) {
                visit(p + ivec2(0, k));
                tangent[k] = max(tangent[k], max(rise(nearer[k], centre[k], a), rise(farther[k], centre[k], b)));
            }
        } while (positive(b.z));
        for (int k : lanes) { sums[k] = seen_along(sums[k], tangent[k]); }
    } while (++ray < directions);
    for (int k : lanes) { centre[k] = either(valid(centre[k]), from_sums(sums[k]), centre[k]); }
    return centre;
}
