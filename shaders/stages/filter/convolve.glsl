// Convolves with a kernel of any size: another file or step. One with layers works through the stack too.
// The kernel's centre is at half its size, rounded down, and its holes count as 0. Missing neighbours are left out if
// all weights have one sign, and otherwise count as the pixel itself.
// Reference: scipy.ndimage.convolve.
// input: kernel
// pass convolved: convolve(at, kernel, weights, method)
// offset weights: true, keeps
uniform int weights = 0; // choices=as_given,normalized "Normalized weights add up to 1, so that the values keep their level"
uniform int method = 0;  // choices=auto,direct,fft "Auto takes the quicker. An FFT spreads the rounding of the largest values"

float process(ivec2 p) { return convolved_at(p); }
