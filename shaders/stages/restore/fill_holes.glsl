// Fills each hole smoothly from the values around it.
// Each filled pixel is the mean of its four neighbours, which is Laplace's equation, so a hole in a plane is filled
// with that plane. Towards the image's edge the filling levels out. Valid values and infinities stay as they are.
// Each layer must fit on the device whole.
// Reference: scipy.sparse.linalg.spsolve.
// offset: keeps
// pass filled: fill(at)

float process(ivec2 p) { return filled_at(p); }
