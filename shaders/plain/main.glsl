// Follows a plain shader, whose own main is now fs_main. FS_START sets those of its globals that vary.

uniform vec2 fs_size;

void main() {
#if FS_COMPUTE
    vec2 fs_pixel = vec2(fs_GlobalInvocationID.xy);
#else
    vec2 fs_pixel = floor(gl_FragCoord.xy);
    vec2 fs_coordinate = gl_FragCoord.xy / fs_size;
#endif
    FS_START
    fs_main();
}
