// Copies an image.

uniform sampler2DArray image;
uniform ivec4 place;

vec4 fs_main(ivec2 p, int plane) { return fs_texel(image, place, p, plane); }
