// Local relief: the height above the mean of the surroundings.
// The surroundings are a square of 2·radius + 1 pixels a side. Banks and ditches stay, and hills go.
// Reference: the input less scipy.ndimage.uniform_filter.
// offset: removes
uniform int radius = 20; // min=1 max=499 slider=1,150 log unit=px "How far the surroundings reach"
uniform int size;        // = 2 * radius + 1
uniform int run_length;  // = 8
const bool WANTS_DEVIATION = false;

#include <spread.glsl>

#define STORED vec4
vec4 stored(vec4 group) { return group; }
vec4 restored(vec4 group) { return group; }

float from_square(float centre, vec4 square) {
    precise float relief = (centre - 4.0 * square.x) - 4.0 * square.y;
    return relief;
}

#include <windows.glsl>
