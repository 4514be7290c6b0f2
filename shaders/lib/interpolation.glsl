// Weighted means that leave holes out, for resampling. Start one with mean_about, add to it, and end with mean_of.

struct Mean { float anchor, sum, weight; };

// It sums halved differences from a value nearby, so a large mean costs no digits and nothing overflows.
Mean mean_about(float near) { return Mean(valid(near) ? 0.5 * near : 0.0, 0.0, 0.0); }

void add_to(inout Mean mean, float v, float weight) {
    precise float rise = 0.5 * v - mean.anchor;
    mean.sum += valid(v) ? weight * rise : 0.0;
    mean.weight += valid(v) ? weight : 0.0;
}

// The four pixels of the input around the place that lies t beyond q.
void add_linear(inout Mean mean, ivec2 q, vec2 t) {
    add_to(mean, at(q), (1.0 - t.x) * (1.0 - t.y));
    add_to(mean, at(q + ivec2(1, 0)), t.x * (1.0 - t.y));
    add_to(mean, at(q + ivec2(0, 1)), (1.0 - t.x) * t.y);
    add_to(mean, at(q + ivec2(1, 1)), t.x * t.y);
}

float any_mean_of(Mean mean) { return mean.weight > 0.0 ? 2.0 * (mean.anchor + mean.sum / mean.weight) : NO_DATA; }

// No data where holes have more than half of the `total` weight, so that they keep their size.
float mean_of(Mean mean, float total) { return mean.weight >= 0.4999 * total ? any_mean_of(mean) : NO_DATA; }
