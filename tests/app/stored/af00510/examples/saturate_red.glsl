// Saturates the red channel of an RGB image.
#version 410 core

uniform sampler2D image;
uniform float full = 1.0;   // unit=data auto=high "The value of a saturated channel"
uniform float amount = 1.0; // min=0 max=1 "How far red moves towards it"

in Vertex {
    vec2 coordinate;
} vertex;

out vec4 colour;

void main() {
    colour = texture(image, vertex.coordinate);
    if (valid(colour.r)) colour.r = mix(colour.r, full, amount);
}
