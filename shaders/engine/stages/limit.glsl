// Takes the channels to which a step is limited from its result, and the rest from its input.
// offset: $offset
// result unit: "$unit"
uniform int chosen[]; // = $chosen

float process(ivec2 p) { return chosen_at($position) != 0 ? other(p) : at(p); }
