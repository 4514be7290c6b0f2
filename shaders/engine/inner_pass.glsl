// Template: fills a slot's tile by computing an earlier pass, from the tile of slot 0.

void ${slot}_fill(ivec2 corner, int plane) {
    const int count = ${slot}_size.x * ${slot}_size.y;
    for (int i = int(gl_LocalInvocationIndex); i < count; i += FS_GROUP_X * FS_GROUP_Y) {
        ivec2 p = corner - $halo + ivec2(uint(i) % uint(${slot}_size.x), uint(i) / uint(${slot}_size.x));
        ivec2 q = ivec2(fs_inside(p.x, image_size.x, FS_EDGE, false), fs_inside(p.y, image_size.y, FS_EDGE, false));
        // Only a cell that nothing reads can be reflected out of the tile.
        fs_cell = clamp(q - corner, -$halo, FS_BLOCK + $halo - 1);
        fs_begin(corner + fs_cell, plane);
        $type v = $type(fs_widen($function(fs_p)));
        ${slot}_tile[i] = FS_EDGE == 3 && q != p ? $type(NO_DATA) : v;
    }
}

void ${slot}_compute(ivec2 corner, int plane) {
#ifdef FS_WATCHES
    if (!FS_WATCHES) {
        fs_holes = false;
        ${slot}_fill(corner, plane);
        fs_holes = true;
    } else
#endif
    ${slot}_fill(corner, plane);
}
