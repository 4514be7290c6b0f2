// Turns the image about its centre. Each pixel keeps its place on the map or the sky.
// A positive angle is anticlockwise when row 0 is at the top. Quarter turns only move pixels. There is no data beyond
// the centres of the input's outer pixels, or where holes have more than half of a pixel's weight.
// Reference: scipy.ndimage.rotate, with cval=nan.
// halo: 1
// result grid: size[0], size[1], turn[0], -turn[1], corner[0], turn[1], turn[0], corner[1]
// offset: keeps
uniform float angle = 0.0;     // min=-360 max=360 slider=-180,180 unit=° "How far it is turned"
uniform int interpolation = 1; // choices=nearest,linear,cubic "How values between pixels are found. Cubic is a spline"
uniform bool reshape = true;   // "Enlarges the result so that it holds all of the input"
uniform vec2 turn;             // = ((cos(radians(angle)), sin(radians(angle))) if angle % 90
                               //    else (round(cos(radians(angle))), round(sin(radians(angle)))))
uniform ivec2 size;            // = ((int(abs(turn[0]) * width + abs(turn[1]) * height + 0.5),
                               //     int(abs(turn[1]) * width + abs(turn[0]) * height + 0.5)) if reshape else (width, height))
uniform vec2 corner;           // = ((width - turn[0] * size[0] + turn[1] * size[1]) / 2,
                               //    (height - turn[1] * size[0] - turn[0] * size[1]) / 2)
uniform ivec2 far_corner;      // = (width - 1, height - 1)

#include <interpolation.glsl>
#include <splines.glsl>

bool outside(ivec2 q, vec2 t) { return any(lessThan(min(q, far_corner - q - ivec2(ceil(t))), ivec2(0))); }

// pass spline: 2
// result grid spline: size[0], size[1], turn[0], -turn[1], corner[0], turn[1], turn[0], corner[1]
// replace process: spline if interpolation == 2
float spline(ivec2 p) {
    vec2 t;
    ivec2 q = locate(p, t);
    float nearest = at(q + ivec2(2.0 * t));
    vec4 across = b_spline(t.x), down = b_spline(t.y);
    Mean mean = mean_about(nearest);
    for (int i = 0; i < 16; ++i) add_to(mean, coefficients_at(q + ivec2(i & 3, i >> 2) - 1), across[i & 3] * down[i >> 2]);
    return outside(q, t) ? NO_DATA : t == vec2(0.0) ? nearest : mean_of(mean, 1.0);
}

float process(ivec2 p) {
    vec2 t;
    ivec2 q = locate(p, t);
    if (outside(q, t)) return NO_DATA;
    float nearest = at(q + ivec2(2.0 * t));
    if (interpolation == interpolation_nearest) return nearest;
    Mean mean = mean_about(nearest);
    add_linear(mean, q, t);
    return t == vec2(0.0) ? nearest : mean_of(mean, 1.0);
}
