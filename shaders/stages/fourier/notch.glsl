// Removes stripes and other regular patterns, whose spots you pick on the spectrum.
// Each spot and its mirror image get a gaussian notch. The mean stays. Holes count as the layer's mean, and stay
// holes. Each layer must fit on the device whole.
// Reference: NumPy's FFT.
// pass waves: fft(at)
// pass kept:
// pass spectrum: 2
// pass filtered: ifft(kept)
// offset: keeps
uniform vec2 spots[];      // frequencies=spectrum "Each is (x, y) in cycles per pixel, along the columns and the rows"
uniform float sigma = 2.0; // min=0.1 max=1000 slider=0.5,50 log "Width of each notch, in pixels of the spectrum"
// Where they lie in the spectrum: whole pixels, and a fraction that keeps all its digits.
uniform vec4 notches[];    // = [(floor(k[0]) % width, floor(k[1]) % height, k[0] % 1, k[1] % 1)
                           //    for k in [(s * f[0] * width, s * f[1] * height) for f in spots for s in (1, -1)]]

vec2 kept(ivec2 p) {
    vec2 k = vec2(p - image_size / 2), size = vec2(image_size);
    float gain = 1.0;
    for (vec4 notch : notches) {
        vec2 away = k - notch.xy;
        away = (away - size * round((away - notch.zw) / size) - notch.zw) / sigma; // a spectrum repeats
        gain *= 1.0 - exp(-0.5 * dot(away, away));
    }
    return k == vec2(0.0) ? waves_at(p) : gain * waves_at(p);
}

// To pick on: the logarithm of what is kept. A notch is shown no deeper than a hundredth, and a peak glows with a tenth
// of its strength, since a single pixel is easily overlooked.
float spectrum(ivec2 p) {
    vec2 before = waves_at(p);
    float strength = 0.01 * hypot(before.x, before.y);
    for (int i = 0; i < 25; ++i) {
        vec2 after = kept_at(p + ivec2(i % 5, i / 5) - 2);
        strength = max(strength, (i == 12 ? 1.0 : 0.1) * hypot(after.x, after.y));
    }
    return valid(before.x) && strength > 0.0 ? log2(strength) * 0.30103 : NO_DATA;
}

float process(ivec2 p) { return valid(at(p)) ? filtered_at(p) : at(p); }
