// Template: one input texture of a kernel. An edge of -1 means that only the pixel itself is read.

uniform sampler2DArray ${slot}_image;
uniform ivec4 ${slot}_place;
uniform ivec2 ${slot}_bounds;
uniform vec2 ${slot}_map;
uniform int ${slot}_layered; // 0 for a single image that serves every layer
uniform ivec2 ${slot}_move;  // the first position and the step of a selection, or the level of a reslice

int ${slot}_plane(int l, int c) { return l * ${slot}_layered * $channels + min(c, $channels - 1); }

vec4 ${slot}_mapped(vec4 v) {
#if $mapped
    v.x = v.x * ${slot}_map.x + ${slot}_map.y;
#endif
    return v;
}

// Where the edge mode is `missing`, this gives the nearest pixel's value for a place outside.
vec4 ${slot}_read(ivec2 p, int l, int c) {
#if $moved == 1 // a selection along the axis
    l = fs_along(${slot}_move.x + layer * ${slot}_move.y, 2);
#elif $moved // a reslice, whose layers are the input's rows (2) or columns (3)
    l = fs_along(p.y << ${slot}_move.x, 2);
    p = $moved == 2 ? ivec2(p.x, layer >> ${slot}_move.x) : ivec2(layer >> ${slot}_move.x, p.x);
#endif
#if $edge >= 0
    p = ivec2(fs_inside(p.x, ${slot}_bounds.x, $edge, bool($far)),
              fs_inside(p.y, ${slot}_bounds.y, $edge, bool($far)));
#endif
    return ${slot}_mapped(fs_texel(${slot}_image, ${slot}_place, p, ${slot}_plane(l, c)));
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
