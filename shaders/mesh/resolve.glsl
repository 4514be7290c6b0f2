// Turns depths, or the triangles that own them, into the raster. Four pixels an invocation.
#include "corner.glsl"
#include "faces.glsl"
#include "items.glsl"
#include "key.glsl"
#include "outputs.glsl"

layout(std430, binding = 0) readonly buffer Words { uint words[]; }; // depths, or owners
layout(r32f, binding = 0) writeonly uniform image2DArray target;

uniform ivec4 cell;
uniform int pitch;
uniform ivec3 texel;     // of the cell's first pixel
uniform vec4 pixel_grid; // the pivot's column and row, and a pixel's width and height

#if OUTPUT == VALUE
layout(std430, binding = 1) readonly buffer Values { float values[]; };
#endif

vec3 shade(int number, ivec2 pixel) {
    uvec3 indices = face(number);
    vec4 a = homogeneous(corners[indices.x], pixel);
    vec4 b = homogeneous(corners[indices.y], pixel);
    vec4 c = homogeneous(corners[indices.z], pixel);
#if OUTPUT == VALUE
    vec3 given = vec3(values[indices.x], values[indices.y], values[indices.z]);
    if (!(valid(given.x) && valid(given.y) && valid(given.z))) return vec3(NO_DATA);
    // The weights that put the point on the pixel's ray: perspective-correct, and true of a clipped triangle.
    vec3 weights = cross(vec3(a.x, b.x, c.x), vec3(a.y, b.y, c.y));
    float total = weights.x + weights.y + weights.z;
    float value = given.x + (total == 0.0 ? 0.0 : dot(weights.yz / total, given.yz - given.x));
    return vec3(clamp(value, min(given.x, min(given.y, given.z)), max(given.x, max(given.y, given.z))));
#else
    vec2 size = pixel_grid.zw * vec2(1.0, -1.0);
    vec3 sight = vec3((vec2(pixel) - pixel_grid.xy) * size * lens.y, -1.0);
    vec3 u = b.xyz - a.xyz, v = c.xyz - a.xyz;
    return normal_of(vec3(u.xy * size, 0.0) - u.z * sight, vec3(v.xy * size, 0.0) - v.z * sight, sight);
#endif
}

void resolve(ivec2 p, uint word) {
    vec3 result = vec3(NO_DATA);
    if (word != 0u) {
#if OUTPUT == HEIGHT || OUTPUT == DEPTH
        float nearness = from_key(word);
        result.x = measured(lens.y == 0.0 ? nearness : nearness * w_at(nearness));
#else
        int number = int(~word) - batch.x;
        if (number < 0 || number >= batch.y) return;
        result = OUTPUT == TRIANGLE ? vec3(~word) : shade(number, cell.xy + p);
#endif
    }
    for (int channel = 0; channel < (OUTPUT == NORMALS ? 3 : 1); channel++)
        imageStore(target, texel + ivec3(p, channel), vec4(result[channel]));
}

void main() {
    int i = item();
    ivec2 p = ivec2(i % pitch, i / pitch * 4), last = cell.zw - cell.xy;
    if (i >= slice.y || p.x > last.x) return;
    uvec4 four; // all are read before any is written, which hides the wait for memory
    for (int k = 0; k < 4; k++) four[k] = words[min(p.y + k, last.y) * pitch + p.x];
    for (int k = 0; k < 4; k++)
        if (p.y + k <= last.y) resolve(p + ivec2(0, k), four[k]);
}
