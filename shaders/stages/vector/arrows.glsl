// Draws a vector field as arrows: 1 on an arrow, and 0 elsewhere.
// `u=LABEL` is the component to the east and `v=LABEL` that to the north; by default they are the input's first two
// channels. Each arrow shows the pixel at its middle. Enlarge a coarse grid with `resize` first, and lay the result
// over another step with `paint`.
// Reference: NumPy.
// halo: spacing
// edge: missing
// result kind: lines
uniform int spacing = 24;       // min=4 max=500 slider=8,120 log unit=px "From one arrow to the next"
uniform float full_speed = 1.0; // min=0 log unit=delta auto=max(abs(p2),abs(p98)) "Where an arrow is at its longest. Slower ones are shorter in proportion"
uniform float width = 1.5;      // min=0.1 max=20 slider=0.5,6 unit=px "Of the lines"

#include <field.glsl>
#include <maths.glsl>

float distance_from(vec2 place, vec2 a, vec2 b) {
    return distance(place, mix(a, b, clamp(dot(place - a, b - a) / max(dot(b - a, b - a), 1e-12), 0.0, 1.0)));
}

float process(ivec2 p) {
    ivec2 middle = p / spacing * spacing + spacing / 2;
    vec2 field = field_at(middle);
    if (missing(field_at(p).x)) return NO_DATA;
    if (missing(field.x) || field == vec2(0.0)) return 0.0;
    float speed = magnitude(0.5 * field), room = max(0.5 * float(spacing - 2) - 0.5 * width, 0.5);
    float tip = room * (speed >= 0.5 * full_speed ? 1.0 : speed / (0.5 * full_speed));
    vec2 way = heading(field, middle), offset = vec2(p - middle);
    vec2 place = vec2(dot(offset, way), abs(offset.x * way.y - offset.y * way.x));
    float apart = min(distance_from(place, vec2(-tip, 0.0), vec2(tip, 0.0)),
                      distance_from(place, vec2(0.4, 0.3) * tip, vec2(tip, 0.0)));
    return clamp(0.5 * width + 0.5 - apart, 0.0, 1.0);
}
