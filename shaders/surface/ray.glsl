// The camera, in a space of (column, row, height) whose heights run from -1/2 to 1/2; see surface/camera.py.
// A ray is at origin + depth * heading, and both vary linearly over the picture.

uniform vec3 origin, origin_across, origin_down, heading, heading_across, heading_down;
uniform vec2 spacing; // how many texels of level 0 one level of detail must resolve: x + depth * y
uniform vec2 raster;  // its size

const float MISS = 3e38;

vec3 origin_of(ivec2 p) { return origin + (float(p.x) + 0.5) * origin_across + (float(p.y) + 0.5) * origin_down; }
vec3 heading_of(ivec2 p) { return heading + (float(p.x) + 0.5) * heading_across + (float(p.y) + 0.5) * heading_down; }
float spacing_at(float depth) { return spacing.x + depth * spacing.y; }
