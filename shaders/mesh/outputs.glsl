// What both rasterisers write. OUTPUT is a position in view.py's OUTPUTS.
#define HEIGHT 0
#define DEPTH 1
#define VALUE 2
#define NORMALS 3
#define TRIANGLE 4

uniform float datum; // the stored height, or depth, of the pivot

float measured(float height) { return OUTPUT == DEPTH ? datum - height : datum + height; }

// The unit normal of the plane of u and v, on the side that `sight` comes from.
vec3 normal_of(vec3 u, vec3 v, vec3 sight) {
    vec3 sizes = max(abs(u), abs(v));
    float size = max(sizes.x, max(sizes.y, sizes.z)); // meshes come in any unit, and squares overflow
    vec3 normal = normalize(cross(u / size, v / size));
    return dot(normal, sight) > 0.0 ? -normal : normal;
}
