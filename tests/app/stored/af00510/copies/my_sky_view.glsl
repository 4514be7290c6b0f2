// Sky-view factor: the share of the sky that is visible, from 0 to 1.
// The mean over the directions of 1 − sin(horizon angle). Edges are mirrored.
// Reference: rvt.vis.sky_view_factor.
// halo: radius
// edge: mirror
// offset: ignores
uniform int directions = 16; // min=1 max=64 slider=4,64 "How many rays look for the horizon"
uniform int radius = 10;     // min=1 max=100 unit=px "How far each ray looks"

#include <horizon.glsl>

float process(ivec2 p) {
    float centre = at(p);
    float hidden = 0.0, steepest = 0.0;
    for (ivec2 tap : rays) {
        if (tap != ivec2(0)) {
            steepest = steeper(steepest, p, centre, tap);
        } else {
            steepest = min(steepest, 1e18);
            hidden += steepest * inversesqrt(1.0 + steepest * steepest);
            steepest = 0.0;
        }
    }
    return valid(centre) ? max(0.0, 1.0 - hidden / float(directions)) : centre;
}
