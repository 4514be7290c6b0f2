// Reverses the order of the rows or of the columns.
// Each pixel keeps its place on the map or the sky. The window never mirrors a map, so there it looks as before.
// Reference: NumPy's flipud and fliplr.
// result grid: (width, height, 1, 0, 0, 0, -1, height) if direction == 0 else (width, height, -1, 0, width, 0, 1, 0)
// halo: 0
// edge: nearest
// offset: keeps
uniform int direction = 0; // choices=vertical,horizontal "Vertical exchanges top and bottom"

float process(ivec2 p) {
    return at(locate(p));
}
