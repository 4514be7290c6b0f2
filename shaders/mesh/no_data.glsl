// What the hardware rasteriser draws over. OpenGL does not promise that a clear can write NaN.

vec4 fs_main(ivec2 p, int plane) { return vec4(NO_DATA); }
