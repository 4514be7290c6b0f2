// Counts the pixels above a threshold.
// It writes to no image, so the picture passes through unchanged.
// offset: cancels
#version 430 core

layout(local_size_x = 32, local_size_y = 8) in;
layout(r32f) readonly uniform image2D source;

buffer Totals {
    uint count;
};

uniform float threshold = 0.0; // unit=data auto=mean

// Each group counts on its own first, so that few atomics meet in the buffer.
shared uint in_group;

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (gl_LocalInvocationIndex == 0u) in_group = 0u;
    barrier();
    float v = all(lessThan(p, imageSize(source))) ? imageLoad(source, p).r : NO_DATA;
    if (!missing(v) && v > threshold) atomicAdd(in_group, 1u);
    barrier();
    if (gl_LocalInvocationIndex == 0u) atomicAdd(count, in_group);
}
