// Calls each documented function of gradients.glsl.
// halo: 1
uniform int call = 0; // choices=central_x,central_y,sobel_x,sobel_y,laplace

#include <gradients.glsl>

float process(ivec2 p) {
    return call == call_laplace ? laplace(p) : vec4(central_gradient(p), sobel_gradient(p))[call & 3];
}
