// Swaps red and blue, and mirrors the picture.
uniform sampler2D image;
in vec2 uv;
out vec4 colour;

void main() { colour = texture(image, vec2(1.0 - uv.x, uv.y)).bgra; }
