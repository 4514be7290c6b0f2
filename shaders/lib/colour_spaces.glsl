// Conversions between colour spaces, for finite values. White is 1, and nothing is clipped.

// Of linear light with sRGB's primaries (ITU-R BT.709).
float luminance(vec3 c) { return dot(c, vec3(0.2126, 0.7152, 0.0722)); }

vec3 srgb_to_linear(vec3 c) {
    vec3 curved = pow((max(c, 0.04045) + 0.055) / 1.055, vec3(2.4));
    return mix(curved, c / 12.92, lessThanEqual(c, vec3(0.04045)));
}

vec3 linear_to_srgb(vec3 c) {
    vec3 curved = 1.055 * pow(max(c, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
    return mix(curved, 12.92 * c, lessThanEqual(c, vec3(0.0031308)));
}

// Hue is in turns, from 0 up to 1.
vec3 rgb_to_hsv(vec3 c) {
    float high = max(c.r, max(c.g, c.b)), chroma = high - min(c.r, min(c.g, c.b));
    if (chroma == 0.0) return vec3(0.0, 0.0, high);
    float sixths = high == c.r ? (c.g - c.b) / chroma
                 : high == c.g ? 2.0 + (c.b - c.r) / chroma : 4.0 + (c.r - c.g) / chroma;
    return vec3(fract(sixths / 6.0), high == 0.0 ? 0.0 : chroma / high, high);
}

vec3 hsv_to_rgb(vec3 c) {
    vec3 k = mod(vec3(5.0, 3.0, 1.0) + 6.0 * c.x, 6.0);
    return c.z * (1.0 - c.y * clamp(min(k, 4.0 - k), 0.0, 1.0));
}

// CIE XYZ under D65. The rows of IEC 61966-2-1's matrix are written as columns, so vectors go on the left.
const mat3 XYZ_ROWS = mat3(0.4124, 0.3576, 0.1805, 0.2126, 0.7152, 0.0722, 0.0193, 0.1192, 0.9505);

vec3 linear_to_xyz(vec3 c) { return c * XYZ_ROWS; }
vec3 xyz_to_linear(vec3 c) { return c * inverse(XYZ_ROWS); }

// CIE L*a*b*, with L* from 0 to 100.
vec3 linear_to_lab(vec3 c) {
    vec3 t = linear_to_xyz(c) / linear_to_xyz(vec3(1.0));
    vec3 root = pow(max(t, 216.0 / 24389.0), vec3(1.0 / 3.0));
    vec3 f = mix(root, t * (841.0 / 108.0) + 4.0 / 29.0, lessThan(t, vec3(216.0 / 24389.0)));
    return vec3(116.0 * f.y - 16.0, 500.0 * (f.x - f.y), 200.0 * (f.y - f.z));
}

vec3 lab_to_linear(vec3 c) {
    vec3 f = (c.x + 16.0) / 116.0 + vec3(c.y / 500.0, 0.0, -c.z / 200.0);
    vec3 t = mix(f * f * f, (f - 4.0 / 29.0) * (108.0 / 841.0), lessThan(f, vec3(6.0 / 29.0)));
    return xyz_to_linear(t * linear_to_xyz(vec3(1.0)));
}
