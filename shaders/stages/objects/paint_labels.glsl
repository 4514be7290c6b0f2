// Shows each label in a colour of its own, over the step that `under=LABEL` names, or on black.
// Reference: scikit-image's find_boundaries for the outlines.
// optional input: under
// channels: rgb
// halo: max(outline, 1)
// edge: missing
uniform float opacity = 0.25; // min=0 max=1 when=under "Of the objects' insides. 0 leaves only their outlines"
uniform int outline = 1;        // min=0 max=16 when=under unit=px "Of the outlines, which lie inside the objects"
uniform vec2 under_range;     // range=auto of=under when=under "The values under it that are black and white"
uniform int covers;           // = 1 - under

#include <colour_spaces.glsl>
#include <stretches.glsl>

bool is_object(float v) { return valid(v) && v > 0.0; }

bool is_outline(ivec2 p, float label) {
    bool found = false;
    for (int k = 0; k < 4 * outline; ++k) {
        float other = at(p + (k / 4 + 1) * ((k & 2) - 1) * ivec2(k & 1, ~k & 1));
        found = found || missing(other) || other != label;
    }
    return found;
}

float process(ivec2 p) {
    float label = at(p), below = under_at(p);
    below = covers == 1 ? (missing(label) ? NO_DATA : 0.0) : missing(below) ? below : tone_within(share_between(below, under_range), below, under_range);
    if (!is_object(label)) return below;
    float own = hsv_to_rgb(vec3(scattered(label), 0.8, 1.0))[min(channel, 2)];
    return covers == 1 || missing(below) || is_outline(p, label) ? own : mix(below, own, opacity);
}
