// Where the input has no holes within FS_REACH rows, the hole-free variant of the stage runs.

// An inner pass begins this many rows above a strip, to give its first block a halo.
const int FS_BEFORE = (2 * FS_LEAD + FS_BLOCK.y - 1) / FS_BLOCK.y * FS_BLOCK.y;

// A bit for each band of FS_GROUP.y rows that has holes. The first begins at this row of the block.
const int FS_FIRST_BAND = FS_LEAD > 0 ? FS_LEAD - FS_BEFORE : -FS_REACH;
uint fs_holes = 0u;

bool fs_holes_in(int first, int last) {
    uint low = uint(first - FS_FIRST_BAND) / uint(FS_GROUP.y), high = uint(last - FS_FIRST_BAND) / uint(FS_GROUP.y);
    return (fs_holes << (31u - high) >> (31u - high + low)) != 0u;
}

#if FS_WATCHES
#define FS_AS_NEEDED(first, last, careful, carefree) if (fs_holes_in(first, last)) { FS_FOR_RUN(careful) } else { FS_FOR_RUN(carefree) }
#else
#define FS_AS_NEEDED(first, last, careful, carefree) FS_FOR_RUN(careful)
#endif
