// Shaded relief, from 0 to 1.
// The cosine between the sun and the surface's normal, by Horn's gradient. Shadows are not cast. Multidirectional
// shading has suns at azimuth − 90°, − 45°, + 0° and + 45°, each weighted by cos²(aspect − its azimuth) / 2.
// Reference: gdaldem hillshade, which stores 1 + 254 times this.
// halo: 1
// edge: missing
// offset: ignores
// result kind: shade
uniform float azimuth = 315.0;         // min=0 max=360 unit=° "Where the sun stands, clockwise from grid north"
uniform float altitude = 45.0;         // min=0 max=90 unit=° "The sun's height above the horizon"
uniform float z_factor = 1.0;          // slider=0.1,20 log "Vertical exaggeration, or ground units in one unit of height where the file does not say"
uniform bool multidirectional = false; // "Light from four directions, so that no slope is lost in shade"
uniform vec2 bearing;                  // = (sin(radians(azimuth)), cos(radians(azimuth)))
uniform vec2 elevation;                // = (cos(radians(altitude)), sin(radians(altitude)))

#include <horn.glsl>

float lit(vec3 normal, vec2 towards) {
    return max(0.0, elevation.x * dot(towards, normal.xy) + elevation.y * normal.z);
}

float lit_all_round(vec3 normal) {
    float steepness = max(abs(normal.x), abs(normal.y)), sum = 0.0;
    vec2 facing = steepness > 1e-30 ? normalize(normal.xy / steepness) : bearing;
    vec2 towards = vec2(-bearing.y, bearing.x);
    for (int sun = 0; sun < 4; ++sun) {
        sum += 0.5 * dot(facing, towards) * dot(facing, towards) * lit(normal, towards);
        towards = 0.70710678119 * vec2(towards.x + towards.y, towards.y - towards.x);
    }
    return sum;
}

float process(ivec2 p) {
    float centre = at(p);
    vec3 normal = vec3(clamp(-z_factor * fs_horn_on_map(p, centre), -1e37, 1e37), 1.0);
    normal /= max(1.0, max(abs(normal.x), abs(normal.y))); // so that its square cannot overflow
    float shade = multidirectional ? lit_all_round(normal) : lit(normal, bearing);
    return either(present(centre), shade * inversesqrt(dot(normal, normal)), centre);
}
