// Follows a plain shader, whose own main is now fs_main. FS_START sets those of its globals that vary.

uniform vec2 fs_size;
uniform vec4 fs_ground; // the pixel size, then the latitude of row 0 and its step, in radians

vec2 fs_pixel_size_at(float fs_row) {
    if (fs_ground.zw == vec2(0.0)) return fs_ground.xy;
    return fs_ground.xy * vec2(max(cos(fs_ground.z + fs_ground.w * fs_row), 1e-6), 1.0);
}

void main() {
#if FS_COMPUTE
    float fs_row = float(fs_GlobalInvocationID.y);
#else
    float fs_row = floor(gl_FragCoord.y);
    vec2 fs_coordinate = gl_FragCoord.xy / fs_size;
#endif
    FS_START
    fs_main();
}
