// The strength of each spatial frequency, with 0 at the middle. Its coordinates are cycles per unit of length.
// Holes count as the layer's mean. Each layer must fit on the device whole.
// Reference: abs(fftshift(fft2(x))) in NumPy, with scipy.signal.get_window.
// pass waves: fft(at)
// edge: wrap
// result kind: spectrum
// result unit: "{value}"
uniform int window = 0; // choices=none,hann "Hann fades the image out towards its edges, whose jump would draw a cross"
uniform float area;     // = width * height
uniform vec2 beside;    // = (-0.25 if width > 1 else 0.25, -0.25 if height > 1 else 0.25)

float strength(vec2 wave) { return valid(wave.x) ? hypot(wave.x, wave.y) * area : NO_DATA; }

vec2 windowed_row(ivec2 p) { return 0.5 * waves_at(p) + beside.x * (waves_at(p - ivec2(1, 0)) + waves_at(p + ivec2(1, 0))); }

// A product with Hann's window is this convolution of the spectrum.
// pass windowed: all
// replace process: windowed if window == 1
float windowed(ivec2 p) {
    vec2 wave = 0.5 * windowed_row(p) + beside.y * (windowed_row(p - ivec2(0, 1)) + windowed_row(p + ivec2(0, 1)));
    return valid(waves_at(p).x) ? strength(wave) : NO_DATA;
}

float process(ivec2 p) { return strength(waves_at(p)); }
