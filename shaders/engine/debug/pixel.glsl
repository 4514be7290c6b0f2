// Template: computes a pass, and gives what that has recorded.
$type fs_debug_$function(ivec2 fs_pixel) {
    fs_debug_begin(1);
    $function(fs_pixel);
    return $type(fs_debug_values[0]);
}
