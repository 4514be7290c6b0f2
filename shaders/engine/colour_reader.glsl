// Template: the input's red, green and blue. A single channel counts as grey.
vec3 ${prefix}colour_at(ivec2 p) {
    return vec3(${prefix}at_channel(p, 0), ${prefix}at_channel(p, 1), ${prefix}at_channel(p, 2));
}
