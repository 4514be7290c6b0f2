// Local relief: the height above the mean of the surroundings.
// The surroundings are a square of 2·radius + 1 pixels a side. Banks and ditches stay, and hills go.
// Reference: the input less scipy.ndimage.uniform_filter.
// offset: removes
uniform int radius = 20; // min=1 max=499 slider=1,150 log unit=px "How far the surroundings reach"
uniform int size;        // = 2 * radius + 1

#include <moments.glsl>

// halo: 0, reach
float process(ivec2 p) {
    float centre = at(p);
    vec3 mean = moments(p);
    precise float relief = (centre - mean.x) - mean.y;
    return valid(centre) ? relief : centre;
}
