// Local dominance: how steeply an observer on each pixel looks down on the surroundings.
// Level ground gives 1, a mound more, and a hollow less. Beyond the edge the nearest pixel counts. Holes are left
// out, where rvt counts them as higher than the observer.
// Reference: rvt.vis.local_dominance.
// halo: max_rad
// edge: nearest
// offset: cancels
// require: min_rad <= max_rad "min_rad must not be above max_rad."
uniform int min_rad = 10;            // min=1 max=100 unit=px "The nearest ground that counts"
uniform int max_rad = 20;            // min=1 max=100 unit=px "The farthest"
uniform int rad_inc = 1;             // min=1 max=100 slider=1,10 unit=px "The step between those"
uniform int angular_res = 15;        // min=5 max=90 unit=° "The step between directions"
uniform float observer_height = 1.7; // min=1e-30 slider=0.1,20 log unit=delta "The height of the eye above the ground"

// Each is (pixels to the left, pixels up, weight).
uniform vec3 taps[]; // = [(round(cos(radians(a)) * d), round(sin(radians(a)) * d), (2 * d + rad_inc) / d / 65536)
                     //    for a in range(0, 360, angular_res) for d in range(min_rad, max_rad + 1, rad_inc)]

float process(ivec2 p) {
    float centre = at(p);
    vec2 sums = vec2(0.0);
    for (vec3 tap : taps) {
        float v = at(p + ivec2(tap.xy) * ivec2(-fs_right, up));
        precise float below = max(0.5 * centre - 0.5 * v, -0.5 * observer_height);
        sums += present(v) ? tap.z * vec2(below, 0.5) : vec2(0.0);
    }
    return !valid(centre) ? centre : sums.y > 0.0 ? max(0.0, 1.0 + sums.x / sums.y / observer_height) : 1.0;
}
