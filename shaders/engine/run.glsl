// Template: the values of the run whose first pixel is p.
vec4[FS_AREA] fs_run(ivec2 p, int plane) {
    fs_begin(p, plane);
    $type computed[FS_AREA] = $function(p);
    vec4 values[FS_AREA];
    bool finished = valid(FS_CHECKED(vec4(0.0)).x);
#define FS_WIDEN(k) values[k] = finished ? fs_widen(computed[k]) : uintBitsToFloat(uvec4(0x7fc0deadu));
    FS_EACH_PIXEL(FS_WIDEN)
    return values;
}
