// Hands each value of a work group's 128 x 128 pixels to take(). A block this large pays for clearing and
// merging the group's bins; reading eight values before using any keeps enough loads in flight.

#include "../common.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
const uint THREADS = 256u;

uniform sampler2DArray image;
uniform ivec4 place, region;
uniform ivec3 planes; // the first, how many of each layer's count, and how many each layer has

void take(float v);

void walk() {
    int z = int(gl_WorkGroupID.z);
    int plane = planes.x + z / planes.y * planes.z + z % planes.y;
    ivec2 corner = region.xy + ivec2(gl_WorkGroupID.xy) * 128;
    int bottom = min(corner.y + 128, region.w);
    for (ivec2 p = corner + ivec2(gl_LocalInvocationID.xy); p.y < bottom; p.y += 16) {
        float values[8];
        for (int k = 0; k < 8; ++k)
            values[k] = fs_texel(image, place, min(p + ivec2(k & 3, k >> 2) * ivec2(32, 8), region.zw - 1), plane).x;
        for (int k = 0; k < 8; ++k)
            if (all(lessThan(p + ivec2(k & 3, k >> 2) * ivec2(32, 8), region.zw))) take(values[k]);
    }
}
