// Finds finite values by their rank in row order. Rows are cut into segments of 64 pixels.
// Without PICKS it counts each segment's finite values; with it, it fetches one of them for each pick.

uniform sampler2DArray image;
uniform ivec4 place, region;
uniform sampler2DArray picks; // (segment, row, plane, rank in the segment), all counted within the region
uniform int first_plane;

vec4 fs_main(ivec2 p, int plane) {
#if PICKS
    ivec4 pick = ivec4(texelFetch(picks, ivec3(p, 0), 0));
#else
    ivec4 pick = ivec4(p, plane, -1);
#endif
    int left = region.x + 64 * pick.x, count = 0;
    float found = NO_DATA;
    for (int x = left; x < min(left + 64, region.z); ++x) {
        float v = fs_texel(image, place, ivec2(x, region.y + pick.y), first_plane + pick.z).x;
        if (valid(v) && count++ == pick.w) found = v;
    }
    return vec4(PICKS == 1 ? found : float(count));
}
