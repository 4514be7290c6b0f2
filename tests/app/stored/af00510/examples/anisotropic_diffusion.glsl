// Perona-Malik diffusion: smooths within regions, and not across their edges.
// repeat: steps
// halo: 1
// offset: keeps
uniform int steps = 20;    // min=0 max=1000 slider=0,100
uniform float edge = 1.0;  // min=1e-30 log unit=delta auto=0.05*std "Differences well above this are kept"
uniform float rate = 0.2;  // min=0 max=0.25 "The time of one step"

#include <gradients.glsl>

float flow(ivec2 q, float centre) {
    float rise = rise_to(q, centre), steepness = rise / edge;
    return rise / (1.0 + steepness * steepness);
}

float process(ivec2 p) {
    float v = at(p);
    if (!valid(v)) return v;
    return v + rate * (flow(p + ivec2(1, 0), v) + flow(p - ivec2(1, 0), v)
                     + flow(p + ivec2(0, 1), v) + flow(p - ivec2(0, 1), v));
}
