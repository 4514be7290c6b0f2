// What a run's function needs before it, under the compute back end.

layout(local_size_x = FS_MEMBERS) in;
const ivec2 FS_RUN = ivec2(FS_RUN_WIDTH, FS_RUN_HEIGHT), FS_BLOCK = FS_RUN * ivec2(FS_WIDTH, FS_DEPTH);

// The first pixel of the work group's block, and the place of this invocation's run within that.
ivec2 fs_corner, fs_cell;

// Software GL gains nothing from shared memory.
#if FS_MARGIN > 0 && FS_BRANCHES
#define FS_HOLDS
#endif
#if FS_RUN_WIDTH > 2 && 32 % FS_RUN_WIDTH == 0 && FS_AREA * FS_PARTS % 16 == 0 && FS_PARTS < 4 && FS_BRANCHES
#define FS_DEALS
#endif

// It holds an image (run_holder.glsl), and afterwards the results (run_compute.glsl).
#if defined(FS_HOLDS) || defined(FS_DEALS)
const int FS_PITCH = FS_BLOCK.x + FS_MARGIN + 7 & -8;
shared float fs_shared[max(FS_MARGIN > 0 ? FS_HELD_HEIGHT * FS_PITCH + 32 : 0, 17 * FS_MEMBERS)];
#endif
