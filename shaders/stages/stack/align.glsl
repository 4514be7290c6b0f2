// Removes drift: moves each layer onto a reference layer, to a fraction of a pixel.
// It finds shifts, and no rotation or change of scale. A layer's channels move together. There is no data where a layer
// has moved out of view. debug=drift gives each layer's shift in pixels. Layers must fit on the device whole.
// Reference: skimage.registration.phase_cross_correlation to 0.1 pixel, and scipy.ndimage.shift.
// pass drift: drift(at, reference)
// halo: all
// offset: keeps
uniform int reference = 0;     // min=0 unit=position "The layer that stays where it is"
uniform int interpolation = 1; // choices=nearest,linear,cubic "How values between pixels are found. Cubic is a spline"

#include <interpolation.glsl>
#include <splines.glsl>

// The pixel before the place that p comes from, and how far beyond it that lies. False outside the image.
bool origin(ivec2 p, out ivec2 q, out vec2 t) {
    vec2 shift = drift_at(p);
    t = fract(shift);
    q = p + ivec2(floor(shift));
    return all(lessThan(uvec2(q + ivec2(2.0 * t)), uvec2(image_size)));
}

// pass spline: all
// replace process: spline if interpolation == 2
float spline(ivec2 p) {
    ivec2 q;
    vec2 t;
    if (!origin(p, q, t)) return NO_DATA;
    float nearest = at(q + ivec2(2.0 * t));
    vec4 across = b_spline(t.x), down = b_spline(t.y);
    Mean mean = mean_about(nearest);
    for (int i = 0; i < 16; ++i) add_to(mean, coefficients_at(q + ivec2(i & 3, i >> 2) - 1), across[i & 3] * down[i >> 2]);
    return t == vec2(0.0) || !valid(nearest) ? nearest : any_mean_of(mean);
}

float process(ivec2 p) {
    ivec2 q;
    vec2 t;
    if (!origin(p, q, t)) return NO_DATA;
    float nearest = at(q + ivec2(2.0 * t));
    if (interpolation == interpolation_nearest) return nearest;
    Mean mean = mean_about(nearest);
    add_linear(mean, q, t);
    return t == vec2(0.0) || !valid(nearest) ? nearest : any_mean_of(mean);
}
