// A plain fragment shader: darkens the corners.
#version 410 core

uniform sampler2D image; // the input, in float32; one channel reads as grey
uniform float strength = 0.5; // min=0 max=1

in vec2 uv;       // from 0 to 1 across the whole image
out float result; // or a vec3 or vec4, for colour

void main() {
    float v = texture(image, uv).r;
    vec2 away = uv - 0.5;
    result = valid(v) ? v * (1.0 - 2.0 * strength * dot(away, away)) : v;
}
