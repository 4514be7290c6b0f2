// Topographic openness, in degrees: above 90 on ridges, and below in hollows.
// 90° less the mean horizon angle, along the rays of `sky_view`. Edges are mirrored. A ray that meets only holes
// is left out, where rvt counts it as pointing straight down.
// Reference: rvt.vis.sky_view_factor with compute_opns.
// halo: radius
// edge: mirror
// offset: ignores
// result unit: "deg"
uniform int directions = 16; // min=1 max=64 slider=4,64 "How many rays look for the horizon"
uniform int radius = 10;     // min=1 max=100 unit=px "How far each ray looks"

#include <horizon.glsl>
#include <maths.glsl>

float process(ivec2 p) {
    float centre = at(p);
    float angles = 0.0, count = 0.0, steepest = -INFINITY;
    for (ivec2 tap : rays) {
        if (tap != ivec2(0)) {
            steepest = steeper(steepest, p, centre, tap);
        } else {
            angles += steepest > -INFINITY ? arctan(steepest) : 0.0;
            count += float(steepest > -INFINITY);
            steepest = -INFINITY;
        }
    }
    return valid(centre) ? 90.0 - degrees(angles / max(count, 1.0)) : centre;
}
