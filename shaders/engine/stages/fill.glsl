// Puts the layer's mean in the place of NaN and infinity.
// offset: keeps

float process(ivec2 p) { return valid(at(p)) ? at(p) : input_count > 0.0 ? input_mean : 1.0; }
