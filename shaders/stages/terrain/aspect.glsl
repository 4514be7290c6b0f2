// Aspect: the direction that a slope faces, in degrees clockwise from grid north.
// atan2(−p, −q) mod 360 of Horn's gradient. Flat ground has no data. Unlike gdaldem, it allows for pixels that
// are not square, and for a grid that is turned.
// Reference: gdaldem aspect.
// halo: 1
// edge: missing
// offset: cancels
// result unit: "deg"

#include <horn.glsl>
#include <maths.glsl>

float process(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return centre;
    vec2 down = clamp(-fs_horn_on_map(p, centre), -1e38, 1e38);
    if (down == vec2(0.0)) return NO_DATA;
    float angle = degrees(arctan(over(abs(down.x), abs(down.y))));
    angle = down.y < 0.0 ? 180.0 - angle : angle;
    angle = down.x < 0.0 ? 360.0 - angle : angle;
    return angle < 360.0 ? angle : 0.0;
}
