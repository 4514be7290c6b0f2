// For runtime/levels.py: the values above a level (0), the others (1), or how far each is from a whole number (2).

uniform sampler2DArray image;
uniform ivec4 place;
uniform int kept;
uniform float level;

vec4 fs_main(ivec2 p, int plane) {
    float v = fs_texel(image, place, p, plane).x;
    return vec4(!valid(v) ? NO_DATA : kept == 2 ? abs(v - round(v)) : (v > level) == (kept == 0) ? v : NO_DATA);
}
