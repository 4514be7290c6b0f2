// Template: computes a run of a pass, and gives what that has recorded.
$type[$area] fs_debug_${function}_run(ivec2 fs_pixel) {
    fs_debug_begin($area);
    ${function}_run(fs_pixel);
    $type fs_recorded[$area];
    for (int fs_k = 0; fs_k < $area; ++fs_k) fs_recorded[fs_k] = $type(fs_debug_values[fs_k]);
    return fs_recorded;
}
