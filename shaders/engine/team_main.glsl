// Runs fs_team for a band of the target.

void main() {
    if (fs_band.x == 0) return; // as when it is only being compiled
    ivec2 p = fs_first.xy + fs_team_corner();
    fs_begin(p, fs_first.z + int(gl_WorkGroupID.z));
    fs_team(p);
}
