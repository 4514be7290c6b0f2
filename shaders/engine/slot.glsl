// Template: one input texture of a kernel. An edge of -1 means that only the pixel itself is read.

uniform sampler2DArray ${slot}_image;
uniform ivec4 ${slot}_place;
uniform ivec2 ${slot}_bounds;
uniform vec2 ${slot}_map;
uniform int ${slot}_layered; // 0 for a single image that serves every layer
uniform ivec2 ${slot}_move;  // as `move` in codegen/dispatch.py gives it

int ${slot}_plane(int l, int c) { return l * ${slot}_layered * $channels + min(c, $channels - 1); }

vec4 ${slot}_mapped(vec4 v) {
#if $mapped
    v.x = fs_holed(v.x * ${slot}_map.x + ${slot}_map.y, missing(v.x));
#endif
    return v;
}

// With `edge: wrap` the texture may run on past the far edges, and hold the first pixels there.
ivec2 ${slot}_stored(ivec2 p) { return $edge == 4 ? p + ${slot}_bounds * ivec2(lessThan(p, ${slot}_place.xy)) : p; }

// Where the edge mode is `missing`, this gives the nearest pixel's value for a place outside.
vec4 ${slot}_read(ivec2 p, int l, int c) {
#if $moved == 1 // a selection along the axis
    l = fs_along(${slot}_move.x + layer * ${slot}_move.y, 2);
#elif $moved == 4 // the input lacks some axes
    l = l / (${slot}_move.x * ${slot}_move.y) * ${slot}_move.x + l % ${slot}_move.x;
#elif $moved // a reslice, whose layers are the input's rows (2) or columns (3)
    l = fs_along(p.y << ${slot}_move.x, 2);
    p = $moved == 2 ? ivec2(p.x, layer >> ${slot}_move.x) : ivec2(layer >> ${slot}_move.x, p.x);
#endif
#if $edge >= 0
    p = ivec2(fs_inside(p.x, ${slot}_bounds.x, $edge, bool($far)),
              fs_inside(p.y, ${slot}_bounds.y, $edge, bool($far)));
#endif
    vec4 texel = fs_texel(${slot}_image, ${slot}_place, ${slot}_stored(p), ${slot}_plane(l, c));
#if $packed
    texel.x = texel[min(c, $packed - 1)];
#endif
    return ${slot}_mapped(texel);
}

// Whether p has no data because it lies outside.
bool ${slot}_lacks(ivec2 p) { return $edge == 3 && any(greaterThanEqual(uvec2(p), uvec2(${slot}_bounds))); }

vec4 ${slot}_fetch(ivec2 p, int l, int c) {
    vec4 v = ${slot}_read(p, l, c);
    return ${slot}_lacks(p) ? vec4(NO_DATA) : v;
}

vec4 ${slot}_along(ivec2 p, int k) {
    if (FS_EDGE == 3 && (k < 0 || k >= layer_count)) return vec4(NO_DATA);
    return ${slot}_fetch(p, fs_along(k, FS_EDGE), channel);
}
