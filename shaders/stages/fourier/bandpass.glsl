// Keeps the waves whose length lies between two limits, which removes both noise and uneven shading.
// A Butterworth filter of the spectrum, which halves the waves at each limit. The image is taken to repeat beyond its
// edges. Holes count as the layer's mean, and stay holes. Each layer must fit on the device whole.
// Reference: skimage.filters.butterworth, once as a low pass and once as a high pass.
// pass waves: fft(at)
// pass kept:
// pass filtered: ifft(kept)
// offset mean: removes, keeps
uniform float shortest = 3.0; // min=0 max=100000 slider=1,200 log unit=px "Finer waves are removed. 0 keeps them all"
uniform float longest = 40.0; // min=0 max=100000 slider=4,2000 log unit=px "Longer waves are removed. 0 keeps them all"
uniform int order = 2;        // min=1 max=16 "A higher one cuts more sharply, and rings more"
uniform int mean = 0;         // choices=remove,keep "What becomes of the image's mean"

// 1 / (1 + x^order), for the square x of a ratio of frequencies.
float passed(float x) {
    float power = 1.0;
    for (int i = 0; i < order; ++i) power = min(power * x, 1e18);
    return 1.0 / (1.0 + power);
}

vec2 kept(ivec2 p) {
    vec2 wave = waves_at(p), f = vec2(p - image_size / 2) / vec2(image_size);
    float square = dot(f, f);
    if (square == 0.0) return mean == mean_keep ? wave : vec2(0.0);
    return wave * (passed(square * shortest * shortest) * (longest > 0.0 ? passed(1.0 / max(square * longest * longest, 1e-18)) : 1.0));
}

float process(ivec2 p) { return valid(at(p)) ? filtered_at(p) : at(p); }
