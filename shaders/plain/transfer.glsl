// Copies one layer between the engine's planes and a plain shader's textures, whose channels are interleaved.
// FS_FROM is 0 for planes, 1 for a 2-D texture, 2 for an array texture and 3 for no data.

uniform ivec2 size;  // of the copy
uniform ivec3 start; // its first texel in the target
uniform ivec3 first; // its first pixel in the source, and the plane or the layer
uniform int pick;    // the one channel to copy, or -1 for all
uniform int channels; // of the source

#if FS_FROM == 0
uniform sampler2DArray source;
uniform ivec4 place;
uniform vec2 mapping;

float plane(ivec2 p, int c) {
    float v = fs_texel(source, place, p, first.z + min(c, channels - 1)).x;
    return mapping == vec2(1.0, 0.0) || !valid(v) ? v : v * mapping.x + mapping.y;
}

vec4 fetch(ivec2 p) {
    if (pick >= 0 || channels == 1) return vec4(vec3(plane(p, max(pick, 0))), 1.0);
    return vec4(plane(p, 0), plane(p, 1), plane(p, 2), channels > 3 ? plane(p, 3) : 1.0);
}
#elif FS_FROM == 3
vec4 fetch(ivec2 p) { return vec4(NO_DATA); }
#else
#if FS_FROM == 1
uniform sampler2D source;
vec4 texel(ivec2 p) { return texelFetch(source, p, 0); }
#else
uniform sampler2DArray source;
vec4 texel(ivec2 p) { return texelFetch(source, ivec3(p, first.z), 0); }
#endif

vec4 fetch(ivec2 p) {
    vec4 v = texel(p);
    return pick < 0 ? vec4(v.rgb, channels > 3 ? v.a : 1.0)
                    : vec4(vec3(pick == 0 ? v.x : pick == 1 ? v.y : pick == 2 ? v.z : v.w), 1.0);
}
#endif

#if FS_COMPUTE
layout(local_size_x = 32, local_size_y = 8) in;
#if FS_TO_ARRAY
layout(FS_FORMAT, binding = 0) writeonly uniform image2DArray target;
#define TEXEL(q) (start + ivec3(q, 0))
#else
layout(FS_FORMAT, binding = 0) writeonly uniform image2D target;
#define TEXEL(q) (start.xy + (q))
#endif

// Four rows an invocation, so that their reads overlap in flight.
void main() {
    ivec2 q = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, 4);
    vec4 values[4];
    for (int row = 0; row < 4; ++row) values[row] = fetch(first.xy + min(q + ivec2(0, row), size - 1));
    for (int row = 0; row < 4; ++row) {
        if (q.x < size.x && q.y + row < size.y) imageStore(target, TEXEL(q + ivec2(0, row)), values[row]);
    }
}
#else
layout(location = 0) out vec4 target;

void main() { target = fetch(first.xy + ivec2(gl_FragCoord.xy) - start.xy); }
#endif
