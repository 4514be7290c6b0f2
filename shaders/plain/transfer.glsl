// Copies one layer between the engine's planes and a plain shader's textures, whose channels are interleaved.
// FS_FROM is 0 for planes, 1 for a 2-D texture, 2 for an array texture and 3 for no data.

uniform int first_plane; // of the source: a plane, or a layer of an array
uniform int pick;        // the one channel to copy, or -1 for all
uniform int channels;    // of the source
uniform ivec2 mirror;    // the last column and the last row, where that axis is reversed, and otherwise 0

#if FS_FROM == 0
uniform sampler2DArray source;
uniform ivec4 place;
uniform vec2 mapping;

float plane(ivec2 p, int c) {
    float v = fs_texel(source, place, p, first_plane + min(c, channels - 1)).x;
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
vec4 texel(ivec2 p) { return texelFetch(source, ivec3(p, first_plane), 0); }
#endif

vec4 fetch(ivec2 p) {
    vec4 v = texel(p);
    return pick < 0 ? vec4(v.rgb, channels > 3 ? v.a : 1.0)
                    : vec4(vec3(pick == 0 ? v.x : pick == 1 ? v.y : pick == 2 ? v.z : v.w), 1.0);
}
#endif

vec4 fs_main(ivec2 p, int target_plane) { return fetch(abs(mirror - p)); }
