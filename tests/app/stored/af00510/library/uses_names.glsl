// Returns each name that a stage can read with no include.
// halo: 2
// edge: missing
// layers: 1
uniform int call = 0; // choices=beyond,next_layer,place,sizes,low,high,mean,std,count

float process(ivec2 p) {
    if (call == call_beyond) return at(p + ivec2(2, up));
    if (call == call_next_layer) return at(p, min(layer + 1, layer_count - 1));
    if (call == call_place) return float(p.x + 100 * p.y + 10000 * layer + 100000 * channel);
    if (call == call_sizes) return float[](image_size.x, image_size.y, pixel_size.x, pixel_size.y, channels)[p.x % 5];
    return float[](input_min, input_max, input_mean, input_std, float(input_count))[max(call - call_low, 0)];
}
