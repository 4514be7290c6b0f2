// Each layer less the one before it, or less a chosen one: shows what changed.
// The first layer has none before it, and gives 0. A hole in either layer is a hole in the result.
// Reference: NumPy.
// layers: 1 if reference < 0 else [reference]
// offset: removes
// result kind: difference
// require: reference < layer_count "The reference lies beyond the last layer."
uniform int reference = -1; // min=-1 slider=-1,100 "The layer to subtract, counted from 0. −1 is the one before"

#include <maths.glsl>

float process(ivec2 p) {
    return fs_minus(at(p), at(p, reference < 0 ? layer - 1 : reference));
}
