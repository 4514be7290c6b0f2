// How far each pixel stands above the mean of those around it.

// The halo says how far from p the stage reads, so that large images can be cut into tiles.
// halo: reach
uniform int reach = 2; // min=1 max=16 unit=px "Half the window's side"

float process(ivec2 p) {
    float centre = at(p), sum = 0.0, count = 0.0;
    if (!valid(centre)) return centre;
    for (int y = -reach; y <= reach; ++y) {
        for (int x = -reach; x <= reach; ++x) {
            float v = at(p + ivec2(x, y)); // reflected at the image's edge
            if (valid(v)) {
                sum += centre - v;
                count += 1.0;
            }
        }
    }
    return sum / count;
}
