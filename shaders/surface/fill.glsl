// Copies one level into an atlas, repeating its edge. Heights become the mean of their channels, from -1/2 to 1/2.

uniform sampler2DArray image;
uniform ivec4 place, region;
uniform ivec2 planes; // the first, and their number
uniform vec2 ends;

vec4 fs_main(ivec2 p, int plane) {
    ivec2 q = clamp(p, region.xy, region.zw - 1);
#if HEIGHTS
    float sum = 0.0, span = 0.25 * ends.y - 0.25 * ends.x; // in quarters, which cannot overflow
    bool hole = false;
    for (int c = 0; c < planes.y; ++c) {
        float v = fs_texel(image, place, q, planes.x + c).x;
        hole = hole || !valid(v);
        sum += span > 0.0 ? clamp((0.25 * v - 0.25 * ends.x) / span, 0.0, 1.0) - 0.5 : 0.0;
    }
    return vec4(hole ? NO_DATA : sum / float(planes.y));
#else
    return fs_texel(image, place, q, planes.x + plane);
#endif
}
