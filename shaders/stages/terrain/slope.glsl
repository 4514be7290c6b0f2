// Slope, in degrees from the horizontal.
// atan(hypot(p, q)) of Horn's gradient. A missing neighbour takes the centre's value.
// Reference: gdaldem slope.
// halo: 1
// offset: ignores
// result unit: "deg"
uniform float z_factor = 1.0; // slider=0.1,20 log "Ground units in one unit of height"

#include <horn.glsl>
#include <maths.glsl>

float process(ivec2 p) {
    float centre = at(p);
    return valid(centre) ? degrees(arctan(magnitude(clamp(z_factor * horn(p, centre), -1e37, 1e37)))) : centre;
}
