// 1 where two images differ in any bit, and 0 elsewhere.

uniform sampler2DArray first, second;
uniform ivec4 first_place, second_place;

vec4 fs_main(ivec2 p, int plane) {
    vec4 a = fs_texel(first, first_place, p, plane), b = fs_texel(second, second_place, p, plane);
    return vec4(floatBitsToUint(a) != floatBitsToUint(b));
}
