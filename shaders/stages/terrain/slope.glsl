// Slope, in degrees from the horizontal.
// atan(hypot(p, q)) of Horn's gradient. A missing neighbour, in a hole or beyond the edge, is extrapolated.
// Reference: gdaldem slope.
// halo: 1
// edge: missing
// offset: ignores
// result unit: "deg"
uniform float z_factor = 1.0; // slider=0.1,20 log "Vertical exaggeration, or ground units in one unit of height where the file does not say"

#include <horn.glsl>
#include <maths.glsl>

float process(ivec2 p) {
    float centre = at(p);
    return valid(centre) ? degrees(arctan(magnitude(clamp(z_factor * fs_horn_on_map(p, centre), -1e37, 1e37)))) : centre;
}
