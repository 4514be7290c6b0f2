// A part of a cell that the hardware rasteriser has drawn.
uniform sampler2DArray image;
uniform ivec4 place;

vec4 fs_main(ivec2 p, int plane) { return fs_texel(image, place, p, plane); }
