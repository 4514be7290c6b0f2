// What a team's function needs before it.

layout(local_size_x = FS_MEMBERS) in;
uniform ivec2 fs_team_size; // the pixels that one team computes

ivec2 fs_team_corner() { return ivec2(gl_WorkGroupID.xy) * fs_team_size; } // in the band

// A pixel that is not the team's own, or not wanted, is passed over.
void fs_put(ivec2 p, vec4 value) {
    ivec2 q = p - fs_first.xy, corner = fs_team_corner();
    if (all(greaterThanEqual(q, corner)) && all(lessThan(q, min(corner + fs_team_size, fs_band))))
        imageStore(fs_target, fs_start + ivec3(q, gl_WorkGroupID.z), value);
}
