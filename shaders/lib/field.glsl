// A vector field, for a stage that draws one. `u` points to grid east and `v` to grid north. Each is the input that is
// wired to that port, or else the first or the second channel of the stage's own.
// optional input: u
// optional input: v
// channels: 1
// require: v or input_channels > 1 "It needs two components. Give v=LABEL, or an input with two channels."
uniform ivec2 wired; // = (u, v)

// Both are NO_DATA if either is not valid.
vec2 field_at(ivec2 p) {
    vec2 own = channels_at(p).xy, field = vec2(wired.x == 1 ? u_at(p) : own.x, wired.y == 1 ? v_at(p) : own.y);
    return valid(field.x) && valid(field.y) ? field : vec2(NO_DATA);
}

// The way in columns and rows that a valid vector at p points, of length 1 unless it is zero.
vec2 heading(vec2 field, ivec2 p) {
    fs_measure(p);
    field /= max(max(abs(field.x), abs(field.y)), 1e-37);
    vec2 way = (fs_to_picture * field) * pixel_size.yx / (pixel_size.x + pixel_size.y) * vec2(fs_right, up);
    return way / max(length(way), 1e-30);
}
