// Colours the input through a colormap, and lays it over another step.
// `under=LABEL` names that step, which shows through holes. Colour is stretched channel by channel, and takes no
// colormap. What has been painted is taken as it is. One range serves all layers, and gives the picture's legend.
// Reference: matplotlib's colormaps and norms, astropy's log and asinh, and the W3C's blend modes.
// optional input: under
// channels: rgb
// offset: cancels
uniform vec2 range;          // range=0.5%,99.5% "The values at the two ends of the colormap"
uniform int stretch = 0;     // choices=linear,log,sqrt,asinh,gamma "How values are spread between the ends"
uniform float gamma = 2.2;   // min=0.05 max=20 slider=0.2,5 log when=stretch:gamma "The stretch raises to 1 / gamma"
uniform int colormap;        // colormap=viridis "The colours from low to high"
uniform bool reverse = false; // "Turn the colormap round"
uniform int mode = 0;        // when=under choices=normal,multiply,screen,overlay,darken,lighten,add,color_dodge,color_burn,hard_light,soft_light,difference,exclusion,hue,saturation,color,luminosity "How the colours combine with those under them"
uniform float opacity = 1.0; // min=0 max=1 when=under "0 leaves what is under it, and 1 gives the full effect"
uniform int transparent = 0; // choices=holes,low,fade when=under "What else lets that through: values at or below the low end, as a mask's zeros are, or all values as far as they are low"
uniform vec2 under_range;    // range=auto of=under when=under "The values under it that are black and white"
uniform int coloured;        // = input_is_colour

#include <blend_modes.glsl>
#include <stretches.glsl>

float tone_of(float v) { return tone_within(stretched(share_between(v, range), stretch, gamma), v, range); }

// Channel c of the paint for a value, and the shade of a value under it.
float top_of(float v, int c) {
    float t = tone_of(missing(v) ? 0.0 : v);
    return missing(v) ? NO_DATA : coloured == 1 ? t : colormap(reverse ? 1.0 - t : t)[c];
}

float ground_of(float v) { return missing(v) ? v : tone_within(share_between(v, under_range), v, under_range); }

float mixed(float under, float top) {
    if (mode == mode_multiply) return under * top;
    if (mode == mode_screen) return screen_blend(under, top);
    if (mode == mode_overlay) return hard_light_blend(top, under);
    if (mode == mode_darken) return min(under, top);
    if (mode == mode_lighten) return max(under, top);
    if (mode == mode_add) return min(under + top, 1.0);
    if (mode == mode_color_dodge) return dodge_blend(under, top);
    if (mode == mode_color_burn) return burn_blend(under, top);
    if (mode == mode_hard_light) return hard_light_blend(under, top);
    if (mode == mode_soft_light) return soft_light_blend(under, top);
    if (mode == mode_difference) return abs(under - top);
    if (mode == mode_exclusion) return under + top - 2.0 * under * top;
    return top;
}

vec3 mixed(vec3 under, vec3 top) {
    if (mode == mode_hue) return with_luminosity_of(with_saturation_of(top, under), under);
    if (mode == mode_saturation) return with_luminosity_of(with_saturation_of(under, top), under);
    return mode == mode_color ? with_luminosity_of(top, under) : with_luminosity_of(under, top);
}

// How much of the pixel the paint covers. For colour it goes by the brightest channel.
float cover_of(vec3 given) {
    float t = 0.0;
    for (int k = 0; k < 3; ++k) t = !missing(given[k]) && given[k] > range.x ? max(t, tone_of(given[k])) : t;
    return transparent == transparent_fade ? t : float(t > 0.0);
}

float process(ivec2 p) {
    int own = channel, c = min(own, 2);
    vec3 given = coloured == 1 ? colour_at(p) : colour_at(p).rrr; // channels that are no colour give the first
    float top = top_of(given[c], c), under = ground_of(under_at(p));
    if (missing(top) || missing(under)) return missing(top) ? under : top;
    float full = mixed(under, top), cover = transparent == transparent_holes ? opacity : opacity * cover_of(given);
    if (mode >= mode_hue) {
        vec3 unders, tops;
        bool whole = true;
        for (channel = 0; channel < 3; ++channel) {
            unders[channel] = ground_of(under_at(p));
            tops[channel] = top_of(given[channel], channel);
            whole = whole && !missing(unders[channel]) && !missing(tops[channel]);
        }
        channel = own;
        full = whole ? mixed(unders, tops)[c] : under;
    }
    return clamp((1.0 - cover) * under + cover * full, 0.0, 1.0);
}
