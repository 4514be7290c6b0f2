// Runs fs_run, one fragment for each run of a band. Its floats go into the outputs one after the other.

uniform ivec3 fs_first; // the band's first pixel and plane
layout(location = 0) out vec4 fs_targets[(FS_AREA * FS_PARTS + 3) / 4];

void main() {
    const ivec2 run = ivec2(FS_RUN_WIDTH, FS_RUN_HEIGHT);
    ivec2 q = ivec2(gl_FragCoord.xy);
#if FS_STACK > 1 // as `stacked` in device/runs.py
    q = ivec2(q.x * FS_STACK + q.y % FS_STACK, q.y / FS_STACK);
#endif
    vec4 values[FS_AREA] = fs_run((fs_first.xy / run + q) * run, fs_first.z);
#define FS_FLOAT(i) values[min((i) / FS_PARTS, FS_AREA - 1)][(i) % FS_PARTS]
#define FS_OUTPUT(k) fs_targets[k] = vec4(FS_FLOAT(4 * k), FS_FLOAT(4 * k + 1), FS_FLOAT(4 * k + 2), FS_FLOAT(4 * k + 3));
    FS_EACH_OUTPUT(FS_OUTPUT)
}
