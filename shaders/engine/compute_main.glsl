// Runs fs_main for a band of the target. An invocation takes FS_ROWS neighbouring rows. A light kernel
// stores them only at the end, so that their reads overlap in flight. Any other loops over them, because
// NVIDIA's compile time grows with the square of a kernel's length.

layout(FS_FORMAT, binding = 0) writeonly uniform image2DArray fs_target;
uniform ivec3 fs_first; // the band's first pixel and plane
uniform ivec3 fs_start; // where that lies in the target
uniform ivec2 fs_band;  // its size

void fs_rows(ivec2 q, int plane) {
    for (int row = 0; row < min(FS_ROWS, fs_band.y - q.y); ++row) {
        fs_cell = ivec2(gl_LocalInvocationID.xy) * ivec2(1, FS_ROWS) + ivec2(0, row);
        ivec3 place = ivec3(q.x, q.y + row, plane);
        imageStore(fs_target, fs_start + place, fs_main(fs_first.xy + place.xy, fs_first.z + plane));
    }
}

void main() {
    int plane = int(gl_WorkGroupID.z);
#ifdef FS_PREPARES
    fs_prepare(fs_first.xy + ivec2(gl_WorkGroupID.xy) * FS_BLOCK, fs_first.z + plane);
#endif
    ivec2 q = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, FS_ROWS);
    if (any(greaterThanEqual(q, fs_band))) return;
#if FS_LIGHT
    vec4 values[FS_ROWS];
#define FS_COMPUTE(row) fs_cell = ivec2(gl_LocalInvocationID.xy) * ivec2(1, FS_ROWS) + ivec2(0, row); values[row] = fs_main(fs_first.xy + q + ivec2(0, row), fs_first.z + plane);
    FS_FOR_ROWS(FS_COMPUTE)
#define FS_STORE(row) if (q.y + row < fs_band.y) imageStore(fs_target, fs_start + ivec3(q.x, q.y + row, plane), values[row]);
    FS_FOR_ROWS(FS_STORE)
#else
#ifdef FS_WATCHES
    if (!FS_WATCHES) {
        fs_holes = false;
        fs_rows(q, plane);
    } else
#endif
    fs_rows(q, plane);
#endif
}
