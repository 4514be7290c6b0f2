// The display's colormap, for a stage that calls this and has none of its own.

uniform sampler2DArray fs_colormap; // 256 entries

vec3 colormap(float t) {
    float place = 255.0 * clamp(missing(t) ? 0.0 : t, 0.0, 1.0);
    int entry = min(int(place), 254);
    vec3 colour = mix(fs_entry(fs_colormap, entry).rgb, fs_entry(fs_colormap, entry + 1).rgb, place - float(entry));
    return missing(t) ? vec3(NO_DATA) : colour;
}
