// Between true values in a buffer, as (layer, row, column, channel), and stored ones in an image's planes.

#if WIDE
#define VALUE double
#else
#define VALUE float
#endif
const int ROWS = 4; // for each invocation

layout(local_size_x = 64, local_size_y = 4) in;
layout(r32f, binding = 0) uniform image2DArray image;
layout(std430, binding = 0) buffer Values { VALUE values[]; };

uniform ivec3 size;    // the columns, rows and channels to move
uniform ivec2 row;     // the pixels in a row of the buffer, and how many of them go to one of the image's
uniform ivec3 start;   // the first texel
uniform int first;     // its plane, counted from the buffer's first
uniform uvec4 mapping; // the bits of two doubles: the encoding's offset, and the factor for this direction

void main() {
    ivec3 p = ivec3(gl_GlobalInvocationID) * ivec3(1, ROWS, 1);
    int plane = first + p.z, layer = plane / size.z;
    double offset = packDouble2x32(mapping.xy), factor = packDouble2x32(mapping.zw);
    for (int k = 0; k < ROWS; ++k, ++p.y) {
        if (p.x >= size.x || p.y >= size.y) return;
        int i = ((layer * size.y + p.y) * row.x + p.x * row.y) * size.z + plane - layer * size.z;
#if INWARD && WIDE
        imageStore(image, start + p, vec4(float((values[i] - offset) * factor)));
#elif INWARD
        imageStore(image, start + p, vec4(values[i]));
#elif WIDE
        values[i] = double(imageLoad(image, start + p).x) * factor + offset;
#else
        values[i] = imageLoad(image, start + p).x;
#endif
    }
}
