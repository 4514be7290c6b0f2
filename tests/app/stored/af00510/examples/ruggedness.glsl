// Terrain ruggedness: the root of the summed squared differences from the eight neighbours.
// halo: 1
// offset: removes

#include <gradients.glsl>

float process(ivec2 p) {
    float centre = at(p), sum = 0.0;
    if (!valid(centre)) return centre;
    for (int y = -1; y <= 1; ++y) {
        for (int x = -1; x <= 1; ++x) {
            float rise = rise_to(p + ivec2(x, y), centre);
            sum += rise * rise;
        }
    }
    return sqrt(sum);
}
