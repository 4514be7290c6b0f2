// Template: all the input's channels. Its last one stands in for those that it lacks.
vec4 ${prefix}channels_at(ivec2 p) {
    return vec4(${prefix}at_channel(p, 0), ${prefix}at_channel(p, 1), ${prefix}at_channel(p, 2), ${prefix}at_channel(p, 3));
}
