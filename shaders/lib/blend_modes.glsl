// The blend modes of the W3C's Compositing and Blending, for colours from 0 to 1. `top` is laid over `under`.

float screen_blend(float under, float top) { return under + top - under * top; }

float hard_light_blend(float under, float top) {
    return top <= 0.5 ? 2.0 * under * top : screen_blend(under, 2.0 * top - 1.0);
}

float soft_light_blend(float under, float top) {
    float lifted = under <= 0.25 ? ((16.0 * under - 12.0) * under + 4.0) * under : sqrt(under);
    return under + (2.0 * top - 1.0) * (top <= 0.5 ? under * (1.0 - under) : lifted - under);
}

float dodge_blend(float under, float top) { return under <= 0.0 ? 0.0 : top >= 1.0 ? 1.0 : min(1.0, under / (1.0 - top)); }
float burn_blend(float under, float top) { return under >= 1.0 ? 1.0 : top <= 0.0 ? 0.0 : 1.0 - min(1.0, (1.0 - under) / top); }

// The modes that mix the channels are made of these.

float least_of(vec3 c) { return min(c.r, min(c.g, c.b)); }
float most_of(vec3 c) { return max(c.r, max(c.g, c.b)); }
float luminosity_of(vec3 c) { return dot(c, vec3(0.3, 0.59, 0.11)); }

// What would leave 0 to 1 moves towards the grey of that luminosity.
vec3 with_luminosity_of(vec3 c, vec3 model) {
    float grey = luminosity_of(model);
    vec3 tint = c - luminosity_of(c);
    float room = min(grey / max(-least_of(tint), 1e-20), (1.0 - grey) / max(most_of(tint), 1e-20));
    return grey + clamp(room, 0.0, 1.0) * tint;
}

vec3 with_saturation_of(vec3 c, vec3 model) {
    return (c - least_of(c)) / max(most_of(c) - least_of(c), 1e-20) * (most_of(model) - least_of(model));
}
