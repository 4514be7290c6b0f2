// A plain compute shader: scales the image in place, and counts its holes.
#version 430 core

// There is one invocation for each pixel, rounded up to whole groups.
layout(local_size_x = 16, local_size_y = 16) in;

// An image that is read and written starts as the input, and is the result.
layout(r32f) uniform image2D image;

// A buffer starts as zeros. Small members are shown on the card, and Python can fill and read any.
buffer Totals {
    uint holes;
};

uniform float gain = 1.0; // min=0 max=4

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(p, imageSize(image)))) return;
    float v = imageLoad(image, p).r;
    if (missing(v)) atomicAdd(holes, 1u);
    if (valid(v)) imageStore(image, p, vec4(gain * v));
}
