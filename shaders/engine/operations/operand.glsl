// The image that an operation reads. Planes count from `first_plane`.

uniform sampler2DArray image;
uniform ivec4 place;
uniform int first_plane;

vec4 operand(ivec2 p, int plane) { return fs_texel(image, place, p, first_plane + plane); }
vec4 texel_of(sampler2DArray scratch, int x, int y, int z) { return fs_fetch(scratch, ivec3(x, y, z)); }
