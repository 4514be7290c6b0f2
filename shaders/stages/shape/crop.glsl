// Keeps a rectangle of the image, which stays where it was on the map or the sky.
// Columns and rows count from 0, in the array's own order. A rectangle that reaches beyond the image ends at its edge.
// Reference: NumPy's slicing.
// result region: column, row, width, height
// offset: keeps
uniform int column = 0; // min=0 unit=columns "The first column that is kept"
uniform int row = 0;    // min=0 unit=rows "The first row that is kept"
uniform int width = 1;  // min=1 unit=columns auto=width "How many columns are kept"
uniform int height = 1; // min=1 unit=rows auto=height "How many rows are kept"

float process(ivec2 p) {
    return at(p);
}
