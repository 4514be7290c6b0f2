// The step's colormap, for a stage that calls this and has no such function of its own.

uniform sampler2DArray fs_colormap; // 256 entries
uniform bool fs_colormap_is_grey;   // where it is set, a GPU skips the table

vec3 colormap(float t) {
    vec3 colour = vec3(clamp(missing(t) ? 0.0 : t, 0.0, 1.0));
    if (!fs_colormap_is_grey) {
        float place = 255.0 * colour.x;
        int entry = min(int(place), 254);
        colour = mix(fs_entry(fs_colormap, entry).rgb, fs_entry(fs_colormap, entry + 1).rgb, place - float(entry));
    }
    return missing(t) ? vec3(NO_DATA) : colour;
}
