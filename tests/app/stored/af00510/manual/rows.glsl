// The weighted sum of each row.
// invocations: height
layout(local_size_x = 64) in;
uniform sampler2D image;
readonly buffer Weights { float weights[]; }; // length: width
buffer Rows { float sums[]; };                // length: height

void main() {
    int row = int(gl_GlobalInvocationID.x);
    if (row >= image_size.y) return;
    for (int x = 0; x < weights.length(); ++x) sums[row] += weights[x] * texelFetch(image, ivec2(x, row), 0).r;
}
