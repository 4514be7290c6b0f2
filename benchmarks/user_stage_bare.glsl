// All that a hand-written compute shader needs around the stage, which goes in place of STAGE.
#version 430
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(r32f, binding = 1) writeonly uniform image2D result;

float at(ivec2 p) { return texelFetch(source, p, 0).r; }

STAGE

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, ROWS);
    float values[ROWS];
    for (int row = 0; row < ROWS; ++row) values[row] = process(p + ivec2(0, row));
    for (int row = 0; row < ROWS; ++row) imageStore(result, p + ivec2(0, row), vec4(values[row]));
}
