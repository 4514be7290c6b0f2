// Template: fills a slot's tile by computing an earlier pass, which looks only along rows, from the tile of slot 0.
// That pass runs FS_LEAD rows ahead. The rows that a block shares with the next are moved up, not computed again.

// Where the rows that leave and arrive overlap, the same invocation moves both.
void ${slot}_scroll() {
    int row = int(gl_LocalInvocationID.y), first = ${slot}_index(ivec2(gl_LocalInvocationID.x, row - FS_LEAD));
    $type moved[(2 * FS_LEAD + FS_GROUP.y - 1) / FS_GROUP.y];
#define FS_MOVES(k) if ((k + 1) * FS_GROUP.y <= 2 * FS_LEAD || row + k * FS_GROUP.y < 2 * FS_LEAD)
#define FS_TAKE(k) FS_MOVES(k) moved[k] = ${slot}_get(first + (k * FS_GROUP.y + FS_BLOCK.y) * ${slot}_pitch);
#define FS_LEAVE(k) FS_MOVES(k) ${slot}_put(first + k * FS_GROUP.y * ${slot}_pitch, moved[k]);
    $takes
    $leaves
}

// Beyond the image's top and bottom, slot 0 holds reflected rows, so they give reflected results.
void fs_inner_pass(ivec2 corner, int plane) {
    const uint runs = uint(FS_BLOCK.x / FS_RUN);
    for (uint i = gl_LocalInvocationIndex; i < runs * uint(FS_BLOCK.y); i += uint(FS_GROUP.x * FS_GROUP.y)) {
        ivec2 cell = ivec2(int(i % runs) * FS_RUN, i / runs);
        int row = corner.y + FS_LEAD + cell.y, reflected = fs_inside(row, image_size.y, FS_EDGE, false);
        $type values[FS_RUN];
#define FS_INNER_AT(k) fs_point(cell + ivec2(k, 0)); fs_begin(ivec2(corner.x + cell.x + k, reflected), plane);
#define FS_INNER(k) FS_INNER_AT(k) values[k] = $type(fs_widen(fs_inner));
#define FS_INNER_WHOLE(k) FS_INNER_AT(k) values[k] = $type(fs_widen(fs_inner_whole));
        FS_AS_NEEDED(cell.y + FS_LEAD, cell.y + FS_LEAD, FS_INNER, FS_INNER_WHOLE)
#define FS_KEEP(k) ${slot}_put(${slot}_index(cell + ivec2(k, FS_LEAD)), FS_EDGE == 3 && reflected != row ? $type(NO_DATA) : values[k]);
        FS_FOR_RUN(FS_KEEP)
    }
}
