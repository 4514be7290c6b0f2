// For each pixel above 0, the distance to the nearest that is not, in the grid's unit.
// Holes stay, and are no background. Without any background it is infinite. Each layer must fit on the device whole.
// Reference: SciPy's distance_transform_edt.
// halo: all
// edge: nearest
// result unit: "{ground}"

#include <distances.glsl>

float process(ivec2 p) { return missing(at(p)) ? NO_DATA : distance_from(p); }
