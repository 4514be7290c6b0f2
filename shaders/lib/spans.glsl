// Cuts a window into about √size blocks of about √size pixels, and a few single pixels at both ends, so that a
// sum over it takes about 2·√size taps. Declare the odd `size` before including this. Every block is centred on
// a pixel, so a block beyond the edge is the reflection of one inside.

uniform int arm;       // = int(sqrt(size) / 2)
uniform int strides;   // = (size // (2 * arm + 1) - 1) // 2
uniform int reach;     // = size // 2
uniform int block[];   // = [k for k in range(-arm, arm + 1)]
uniform int blocks[];  // = [k * (2 * arm + 1) for k in range(-strides, strides + 1)]
uniform int singles[]; // = [k for k in range(-reach, reach + 1) if abs(k) > strides * (2 * arm + 1) + arm]
