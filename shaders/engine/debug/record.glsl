// Template: comes before a stage whose call of `debug` is shown. That call is now one of fs_debug.
// The calls fill the pixels of a run in turn, so where there is one pixel, the last call counts.
vec4 fs_debug_values[$area];
int fs_debug_calls, fs_debug_pixels = 1;

void fs_debug_begin(int pixels) {
    fs_debug_calls = 0;
    fs_debug_pixels = pixels;
    for (int k = 0; k < pixels; ++k) fs_debug_values[k] = vec4(uintBitsToFloat(0x7fc00000u));
}

void fs_debug_keep(vec4 value) { fs_debug_values[fs_debug_calls++ % fs_debug_pixels] = value; }

#if $width == 1
float fs_debug(float value) { fs_debug_keep(vec4(value)); return value; }
int fs_debug(int value) { fs_debug_keep(vec4(value)); return value; }
uint fs_debug(uint value) { fs_debug_keep(vec4(value)); return value; }
bool fs_debug(bool value) { fs_debug_keep(vec4(value)); return value; }
#else
vec$width fs_debug(vec$width value) { fs_debug_keep(vec4(value.xy, value[min(2, $width - 1)], value[$width - 1])); return value; }
ivec$width fs_debug(ivec$width value) { fs_debug(vec$width(value)); return value; }
uvec$width fs_debug(uvec$width value) { fs_debug(vec$width(value)); return value; }
bvec$width fs_debug(bvec$width value) { fs_debug(vec$width(value)); return value; }
#endif
