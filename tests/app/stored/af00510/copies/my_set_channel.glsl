// Sets red, green or blue to one value.
// By default red becomes the input's greatest value, which saturates it. A grey input becomes colour.
// Reference: NumPy.
// offset: keeps
uniform int channel = 0;   // choices=red,green,blue "The channel to set"
uniform float value = 1.0; // unit=data auto=high "What it becomes"

vec3 process(ivec2 p) {
    vec3 colour = colour_at(p);
    colour[channel] = missing(colour[channel]) ? NO_DATA : value;
    return colour;
}
