// Cuts the stack from the side: the axis becomes the rows.
// In `xz` each row of the input gives a layer. In `yz` each column does, and the input's rows become columns. The step
// along the axis is the new pixels' height where it is a length. The result has no place on a map, but a FITS export keeps its WCS.
// Reference: NumPy's transpose, by (1, 0, 2) and by (2, 0, 1).
// result reslice: plane
// offset: keeps
uniform int plane = 0; // choices=xz,yz "The plane in which the new layers lie"

float process(ivec2 p) {
    return at(p);
}
