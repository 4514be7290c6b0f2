// Colours the hits of each pixel's side x side rays, and takes their mean.
// Colours are interpolated, and not values: between two classes, or 359° and 1°, there is nothing to show.

#include "../engine/colour.glsl"
#include "atlas.glsl"
#include "ray.glsl"

uniform sampler2DArray hits;
uniform ivec4 hits_place;
uniform int side;
uniform bool opaque; // over white, for a format that would drop the alpha and with it the smooth outline
uniform float fall; // a heading's z times this is the sine of its angle with the ground

bool holds(int level, vec2 point) {
    vec4 window = window_of(level);
    vec2 texel = point / float(1 << level);
    return all(greaterThanEqual(texel, window.xy + 1.0)) && all(lessThan(texel, window.zw - 1.0));
}

vec3 draped(vec2 point, float texels) {
    int level = clamp(level_for(texels), finest, coarsest);
    while (level < coarsest && !holds(level, point)) ++level;
    vec2 place = point / float(1 << level) - 0.5, within = fract(place);
    ivec2 texel = ivec2(floor(place)) + shifts_of(level).xy;
    vec4 sum = vec4(0.0);
    bool hole = false;
    for (int k = 0; k < 4; ++k) {
        ivec2 corner = ivec2(k & 1, k >> 1);
        float v[CHANNELS];
        for (int c = 0; c < CHANNELS; ++c) v[c] = value_at(texel + corner, c);
        vec4 its = colour(v);
        vec2 shares = mix(1.0 - within, within, vec2(corner));
        sum += its.a > 0.0 ? (shares.x * shares.y + 1e-6) * vec4(its.rgb, 1.0) : vec4(0.0);
        hole = hole || (its.a == 0.0 && level == 0 && min(shares.x, shares.y) > 0.51);
    }
    return hole || sum.a == 0.0 ? nodata : sum.rgb / sum.a;
}

vec4 fs_main(ivec2 p, int plane) {
    vec4 sum = vec4(0.0);
    for (int k = 0; k < side * side; ++k) {
        ivec2 ray = p * side + ivec2(k % side, k / side);
        vec2 hit = fs_texel(hits, hits_place, ray, 0).xy;
        if (hit.x < MISS) {
            vec3 d = heading_of(ray);
            // Seen at a slant, a ray covers more ground along its way. The level is between that and its width.
            float slant = inversesqrt(clamp(abs(d.z * fall), 0.1, 1.0));
            vec2 point = clamp(origin_of(ray).xy + hit.x * d.xy, vec2(0.0), raster);
            sum += vec4(min(draped(point, slant * spacing_at(hit.x)) * hit.y, 1.0), 1.0);
        }
    }
    vec4 mean = sum.a > 0.0 ? vec4(sum.rgb / sum.a, sum.a / float(side * side)) : vec4(1.0, 1.0, 1.0, 0.0);
    mean = opaque ? vec4(mix(vec3(1.0), mean.rgb, mean.a), 1.0) : mean;
    return DEEP == 1 ? mean : floor(255.0 * mean + 0.5) / 255.0; // NVIDIA's own conversion does not always round
}
