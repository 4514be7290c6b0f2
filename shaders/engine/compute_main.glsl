// Runs fs_main for a band of the target. A run lies in one column, and is stored only when all of it is done.

void fs_block(ivec2 corner, int plane) {
    int rows = corner.x + int(gl_LocalInvocationID.x) < fs_band.x ? min(FS_BLOCK.y, fs_band.y - corner.y) : 0;
    for (int row = int(gl_LocalInvocationID.y) * FS_RUN; row < rows; row += FS_GROUP.y * FS_RUN) {
        ivec2 cell = ivec2(gl_LocalInvocationID.x, row), q = corner + cell;
        vec4 values[FS_RUN];
#define FS_VALUE(k, function) values[k] = function(fs_first.xy + q + ivec2(0, k), fs_first.z + plane);
#ifdef FS_SHARES
#define FS_COMPUTE(k) fs_point(cell + ivec2(0, k)); FS_VALUE(k, fs_main)
#define FS_COMPUTE_WHOLE(k) fs_point(cell + ivec2(0, k)); FS_VALUE(k, fs_main_whole)
        FS_AS_NEEDED(row - FS_REACH, row + FS_RUN - 1 + FS_REACH, FS_COMPUTE, FS_COMPUTE_WHOLE)
#else
#define FS_COMPUTE(k) FS_VALUE(k, fs_main)
        FS_FOR_RUN(FS_COMPUTE)
#endif
#define FS_STORE(k) imageStore(fs_target, FS_TEXEL(fs_start + ivec3(q.x, q.y + k, plane)), values[k]);
#define FS_STORE_INSIDE(k) if (row + k < rows) FS_STORE(k)
        if (FS_RUN == 1 || row + FS_RUN <= rows) { FS_FOR_RUN(FS_STORE) } else { FS_FOR_RUN(FS_STORE_INSIDE) }
    }
}

#ifndef FS_SHARES

void main() { fs_block(ivec2(gl_WorkGroupID.xy) * FS_BLOCK, int(gl_WorkGroupID.z)); }

#else

uniform int fs_strip;    // the rows of the blocks that a work group takes, one below the other
shared uint fs_found[2]; // the bands with holes that have just been loaded, for even and for odd blocks

void main() {
    int plane = int(gl_WorkGroupID.z), top = int(gl_WorkGroupID.y) * fs_strip, end = min(top + fs_strip, fs_band.y);
    ivec2 corner = ivec2(int(gl_WorkGroupID.x) * FS_BLOCK.x, top - FS_BEFORE);
    fs_begin(fs_first.xy, fs_first.z + plane);
    fs_load(fs_first.xy + corner + ivec2(0, FS_LEAD));
    int turn = 0;
    if (gl_LocalInvocationIndex == 0u) fs_found[0] = 0u;
#if FS_MARCHES
    for (; max(corner.y, top) < end; corner.y += FS_BLOCK.y)
#endif
    {
        barrier();
        uint found = fs_share();
        if (found != 0u) atomicOr(fs_found[turn], found);
#if FS_MARCHES
        if (gl_LocalInvocationIndex == 0u) fs_found[1 - turn] = 0u;
        if (corner.y + FS_BLOCK.y < end) fs_load(fs_first.xy + corner + ivec2(0, FS_LEAD + FS_BLOCK.y));
#endif
        barrier();
#if FS_LEAD > 0
        fs_holes = fs_holes >> FS_BLOCK.y / FS_GROUP.y | fs_found[turn] << FS_BEFORE / FS_GROUP.y;
        fs_inner_pass(fs_first.xy + corner, fs_first.z + plane);
        barrier();
#else
        fs_holes = fs_found[turn];
#endif
        if (corner.y >= top) fs_block(corner, plane);
        turn = 1 - turn;
    }
}

#endif
