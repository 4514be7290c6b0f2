// Hands each value of a work group's four cells of 128 x 128 pixels to take(). So many pay for clearing and merging
// the group's bins; reading sixteen values before using any keeps enough loads in flight.
//
// A group's cells lie a quarter of the image apart, so that the groups together sweep it from top to bottom, or
// `upwards`. A pass that starts where the one before has ended finds those rows still in the GPU's cache.

#include "../common.glsl"

layout(local_size_x = 32, local_size_y = 32) in;
const uint THREADS = 1024u;
const int CELL = 128, CELLS = 4;

uniform sampler2DArray image;
uniform ivec4 place, region;
uniform ivec3 planes; // the first, how many of each layer's count, and how many each layer has

void take(float v);

// One read gives 2 x 2 values.
void walk_whole(ivec2 corner, int plane) {
    vec2 scale = 1.0 / vec2(textureSize(image, 0).xy);
    vec3 first = vec3(fs_address(place, corner + 2 * ivec2(gl_LocalInvocationID.xy) + 1, plane));
    vec4 quads[4];
    for (int k = 0; k < 4; ++k) quads[k] = textureGather(image, vec3((first.xy + vec2(64 * (k & 1), 64 * (k >> 1))) * scale, first.z));
    for (int k = 0; k < 4; ++k)
        for (int i = 0; i < 4; ++i) take(quads[k][i]);
}

void walk_rest(ivec2 corner, ivec2 end, int plane) {
    for (int y = corner.y + int(gl_LocalInvocationID.y); y < end.y; y += 32) {
        ivec4 columns = corner.x + int(gl_LocalInvocationID.x) + ivec4(0, 32, 64, 96);
        vec4 values;
        for (int k = 0; k < 4; ++k) values[k] = fs_texel(image, place, ivec2(min(columns[k], end.x - 1), y), plane).x;
        for (int k = 0; k < 4; ++k)
            if (columns[k] < end.x) take(values[k]);
    }
}

void walk(bool upwards) {
    int z = int(gl_WorkGroupID.z);
    int plane = planes.x + z / planes.y * planes.z + z % planes.y;
    for (int k = 0; k < CELLS; ++k) {
        int row = (upwards ? CELLS - 1 - k : k) * int(gl_NumWorkGroups.y) + int(gl_WorkGroupID.y);
        ivec2 corner = region.xy + ivec2(gl_WorkGroupID.x, row) * CELL, end = min(corner + CELL, region.zw);
        if (end == corner + CELL) walk_whole(corner, plane);
        else walk_rest(corner, end, plane);
    }
}
