// Local contrast: how far a pixel stands above its four neighbours.
// halo: reach
uniform float gain = 2.0; // min=0.1 max=50 log "Strength of the effect"
uniform int reach = 1;    // min=1 max=16 unit=px

float process(ivec2 p) {
    float around = at(p + ivec2(reach, 0)) + at(p - ivec2(reach, 0))
                 + at(p + ivec2(0, reach)) + at(p - ivec2(0, reach));
    return gain * (at(p) - 0.25 * around);
}
