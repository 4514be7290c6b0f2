// Calls each documented function of nodata.glsl and either.glsl.
// halo: 1
uniform int call = 0; // choices=all_valid2,all_valid3,all_valid4,or_else,either

#include <nodata.glsl>
#include "either.glsl"

float process(ivec2 p) {
    vec4 v = vec4(at(p), at(p + ivec2(1, 0)), at(p + ivec2(0, 1)), at(p - 1));
    if (call == call_all_valid2) return float(all_valid(v.xy));
    if (call == call_all_valid3) return float(all_valid(v.xyz));
    if (call == call_all_valid4) return float(all_valid(v));
    if (call == call_or_else) return or_else(v.x, -99.0);
    return either((p.x & 1) == 0, v.x, v.z);
}
