// Runs fs_run for the runs that a band of the target lies in.

ivec2 fs_cell_of(uint index) {
    const uvec2 group = uvec2(FS_WIDTH, FS_DEPTH);
    bool downwards = FS_RUN.y == 1 && FS_MARGIN == 0;
    return FS_RUN * ivec2(downwards ? uvec2(index / group.y, index % group.y) : uvec2(index % group.x, index / group.x));
}

// OpenGL ignores a store outside the texture, which is far cheaper than a branch for each.
void fs_store(ivec2 p, vec4 value) {
    ivec2 q = p - fs_first.xy, texel = fs_start.xy + q | -ivec2(greaterThanEqual(uvec2(q), uvec2(fs_band)));
    imageStore(fs_target, ivec3(texel, fs_start.z + int(gl_WorkGroupID.z)), value);
}

void main() {
    if (fs_band.x == 0) return; // as when it is only being compiled
    uint index = gl_LocalInvocationIndex;
    const uvec2 run = uvec2(FS_RUN);
    fs_corner = ivec2(uvec2(fs_first.xy) / run * run) + ivec2(gl_WorkGroupID.xy) * FS_BLOCK;
    fs_cell = fs_cell_of(index);
    // Idle invocations repeat the band's last run, so that they read nothing that is not there.
    ivec2 p = min(fs_corner + fs_cell, ivec2(uvec2(fs_first.xy + fs_band - 1) / run * run));
    vec4 values[FS_AREA] = fs_run(p, fs_first.z + int(gl_WorkGroupID.z));
#ifdef FS_DEALS
    // A store is quick only where neighbouring invocations write neighbouring texels. So each warp deals out its
    // wide runs anew, in turns of 16 floats from each.
    const int dealt = 16 / FS_PARTS, span = min(FS_RUN.x, dealt), rows = dealt / span;
    uint first = (index & ~31u) + (index & 31u) / uint(span), column = index % uint(span);
#define FS_PUT(k) if (k / dealt == turn) for (int c = 0; c < FS_PARTS; ++c) fs_shared[17u * index + uint(k % dealt + c * dealt)] = values[k][c];
#define FS_STORE(k) { const int turn = k / dealt, j = k % dealt, pixel = turn * dealt + j % rows * span; \
    if (j == 0) { barrier(); FS_EACH_DEALT(FS_PUT) barrier(); } \
    uint owner = first + uint(j / rows * 32 / span), i = 17u * owner + uint(j % rows * span) + column; \
    fs_store(fs_corner + fs_cell_of(owner) + ivec2(pixel % FS_RUN.x + int(column), pixel / FS_RUN.x), \
             vec4(fs_shared[i], fs_shared[i + uint(16 - dealt)], 0.0, 0.0)); }
#else
#define FS_STORE(k) fs_store(fs_corner + fs_cell + ivec2(k % FS_RUN.x, k / FS_RUN.x), values[k]);
#endif
    FS_EACH_PIXEL(FS_STORE)
}
