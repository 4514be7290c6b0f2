// Shaded relief, from 0 to 1.
// The cosine between the sun and the surface's normal, by Horn's gradient. Shadows are not cast.
// Reference: gdaldem hillshade, which stores 1 + 254 times this.
// halo: 1
// offset: ignores
uniform float azimuth = 315.0; // min=0 max=360 unit=° "Where the sun stands, clockwise from the top"
uniform float altitude = 45.0; // min=0 max=90 unit=° "The sun's height above the horizon"
uniform float z_factor = 1.0;  // slider=0.1,20 log "Vertical exaggeration, or ground units in one unit of height"
uniform vec3 sun; // = (cos(radians(altitude)) * sin(radians(azimuth)),
                  //    cos(radians(altitude)) * cos(radians(azimuth)), sin(radians(altitude)))

#include <horn.glsl>

float process(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return centre;
    vec3 normal = vec3(clamp(-z_factor * horn(p, centre), -1e37, 1e37), 1.0);
    normal /= max(1.0, max(abs(normal.x), abs(normal.y))); // so that its square cannot overflow
    return max(0.0, dot(sun, normal) * inversesqrt(dot(normal, normal)));
}
