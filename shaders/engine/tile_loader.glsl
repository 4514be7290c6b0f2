// Template: fills a tile from its texture, by way of registers, so that the reads for one block are in flight
// while the block before is computed. An invocation keeps to a few columns and rows, and so to a few reflections.

const ivec2 ${slot}_loads = (${slot}_size + FS_GROUP - 1) / FS_GROUP;
$type ${slot}_loaded[${slot}_loads.x * ${slot}_loads.y];

#define FS_LINE(axis, n) ((n + 1) * FS_GROUP.axis <= ${slot}_size.axis ? int(gl_LocalInvocationID.axis) + n * FS_GROUP.axis : min(int(gl_LocalInvocationID.axis) + n * FS_GROUP.axis, ${slot}_size.axis - 1))
#define FS_CELL(k) (ivec2(FS_LINE(x, k % ${slot}_loads.x), FS_LINE(y, k / ${slot}_loads.x)) - $halo)
#define FS_LOAD(k) ${slot}_loaded[k] = $type(${slot}_read(corner + FS_CELL(k), fs_layer, fs_channel));
#define FS_BLANK(k) if (${slot}_lacks(corner + FS_CELL(k))) ${slot}_loaded[k] = $type(NO_DATA);
#define FS_WATCH(k, v) sum = k % ${slot}_loads.x == 0 ? v : fs_spoilt(sum, v); if ((k + 1) % ${slot}_loads.x == 0) found |= uint(!valid(sum)) << k / ${slot}_loads.x;
#define FS_SHARE(k) ${slot}_put(${slot}_index(FS_CELL(k)), ${slot}_loaded[k]); FS_WATCH(k, fs_widen(${slot}_loaded[k]).x)

void ${slot}_load(ivec2 corner) {
    $loads
#if FS_EDGE == 3
    // Only blocks at the edge pay for the tests, which would make a hillshade take a sixth longer.
    if (${slot}_lacks(corner - $halo) || ${slot}_lacks(corner + FS_BLOCK + $halo - 1)) { $blanks }
#endif
}

// A bit for each band in which this invocation has met a hole, or values whose sum overflows.
uint ${slot}_share() {
    precise float sum;
    uint found = 0u;
    $shares
    return found;
}

#undef FS_LINE
#undef FS_CELL
#undef FS_LOAD
#undef FS_BLANK
#undef FS_WATCH
#undef FS_SHARE
