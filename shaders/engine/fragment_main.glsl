// Runs fs_main for a band of one plane of the target.

uniform ivec3 fs_first; // the band's first pixel and plane
uniform ivec3 fs_start; // where that lies in the target
layout(location = 0) out vec4 fs_target;

void main() {
    fs_target = fs_main(ivec2(gl_FragCoord.xy) - fs_start.xy + fs_first.xy, fs_first.z);
}
