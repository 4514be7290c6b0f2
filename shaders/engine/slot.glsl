// Template: one input texture of a kernel. An edge of -1 means that only the pixel itself is read.

uniform sampler2DArray ${slot}_image;
uniform ivec4 ${slot}_place;
uniform ivec2 ${slot}_bounds;
uniform vec2 ${slot}_map;
uniform int ${slot}_layered; // 0 for a single image that serves every layer

vec4 ${slot}_fetch(ivec2 p, int l, int c) {
    ivec2 q = p;
#if $edge >= 0
    q = ivec2(fs_inside(p.x, ${slot}_bounds.x, $edge, bool($far)),
              fs_inside(p.y, ${slot}_bounds.y, $edge, bool($far)));
#endif
    vec4 v = fs_texel(${slot}_image, ${slot}_place, q, l * ${slot}_layered * $channels + min(c, $channels - 1));
#if $mapped
    v.x = v.x * ${slot}_map.x + ${slot}_map.y;
#endif
#if $edge == 3
    // By the bits, because NVIDIA's compiler makes a branch of a `?:`, and a tile's reads then wait for each other.
    int outside = -int(q != p);
    v = intBitsToFloat(floatBitsToInt(v) & ~outside | floatBitsToInt(NO_DATA) & outside);
#endif
    return v;
}

vec4 ${slot}_along(ivec2 p, int k) {
    if (FS_EDGE == 3 && (k < 0 || k >= layer_count)) return vec4(NO_DATA);
    return ${slot}_fetch(p, fs_along(k, FS_EDGE), channel);
}
