// Template: gives how far one pass of a stage reads along one axis. Its reads go through halo_note.
uniform int halo_axis = 0;
ivec2 halo_centre;
ivec3 halo_found;

ivec2 halo_note(ivec2 q) {
    halo_found.xy = max(halo_found.xy, abs(q - halo_centre));
    return q;
}

int halo_note(int k) {
    halo_found.z = max(halo_found.z, abs(k - layer));
    return k;
}

$stage

// pass process: $halo
float process(ivec2 p) {
    halo_centre = p;
    halo_found = ivec3(0);
    $function(p);
    return float(halo_found[halo_axis]);
}
