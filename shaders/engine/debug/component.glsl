// One component of one plane of a pass. Where that is computed on cells, each pixel gets an entry of its cell.

uniform sampler2DArray image;
uniform ivec4 place;
uniform ivec3 cells; // their width, their height, and the number of entries
uniform ivec3 pick;  // the plane, the entry and the component

vec4 fs_main(ivec2 p, int plane) {
    vec4 texel = fs_texel(image, place, p / cells.xy * ivec2(cells.z, 1) + ivec2(pick.y, 0), pick.x);
    return vec4(pick.z == 0 ? texel.x : pick.z == 1 ? texel.y : pick.z == 2 ? texel.z : texel.w);
}
