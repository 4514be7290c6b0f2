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
    return $edge == 3 && q != p ? vec4(NO_DATA) : v;
}

vec4 ${slot}_along(ivec2 p, int k) {
    if (FS_EDGE == 3 && (k < 0 || k >= layer_count)) return vec4(NO_DATA);
    return ${slot}_fetch(p, fs_along(k, FS_EDGE), channel);
}

#if $tiled
const ivec2 ${slot}_size = FS_BLOCK + 2 * $halo;
shared $type ${slot}_tile[${slot}_size.x * ${slot}_size.y];

#if $watched
shared bool ${slot}_holes;
#endif

void ${slot}_load(ivec2 corner) {
    const int count = ${slot}_size.x * ${slot}_size.y, threads = FS_GROUP_X * FS_GROUP_Y;
    // All the reads are issued before the first is waited for.
    $type loaded[(count + threads - 1) / threads];
    for (int k = 0; k < loaded.length(); ++k) {
        uint i = min(gl_LocalInvocationIndex + uint(k * threads), uint(count - 1));
        ivec2 cell = ivec2(i % uint(${slot}_size.x), i / uint(${slot}_size.x));
        loaded[k] = $type(${slot}_fetch(corner - $halo + cell, fs_layer, channel));
    }
#if $watched
    if (gl_LocalInvocationIndex == 0u) ${slot}_holes = false;
    barrier();
    bool whole = true;
    for (int k = 0; k < loaded.length(); ++k) whole = valid(loaded[k]) ? whole : false;
    if (!whole) ${slot}_holes = true;
#endif
    for (int k = 0; k < loaded.length(); ++k) {
        int i = int(gl_LocalInvocationIndex) + k * threads;
        if (i < count) ${slot}_tile[i] = loaded[k];
    }
}
#endif

vec4 $slot(ivec2 p, int c) {
#if $tiled
    ivec2 d = p - fs_p, cell = fs_cell + $halo;
    int centre = cell.y * ${slot}_size.x + cell.x, offset = d.y * ${slot}_size.x + d.x;
    // For a constant offset the compiler settles all this, and the read is one instruction.
    bool inside = $checked == 0 || (uint(d.x + $halo.x) <= uint(2 * $halo.x) && uint(d.y + $halo.y) <= uint(2 * $halo.y));
    vec4 v = fs_widen(${slot}_tile[centre + (inside ? offset : 0)]);
    return inside ? v : vec4(NO_DATA);
#else
    return ${slot}_fetch(p, fs_layer, c);
#endif
}
