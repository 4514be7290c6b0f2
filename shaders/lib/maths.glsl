// Functions with NumPy's answers. GLSL's own are undefined for some arguments, and lose digits near 1.

// Splits a positive, finite x into a power of two and the natural logarithm of what is left.
vec2 log_parts(float x) {
    int exponent;
    float m = frexp(x, exponent);
    if (m < 0.70710678) {
        m *= 2.0;
        exponent -= 1;
    }
    float s = (m - 1.0) / (m + 1.0), z = s * s;
    return vec2(exponent, 2.0 * s * (1.0 + z * (1.0 / 3.0 + z * (0.2 + z * (1.0 / 7.0 + z / 9.0)))));
}

// The natural logarithm: -inf at 0, and no data below.
float ln(float x) {
    if (missing(x) || x < 0.0) return NO_DATA;
    if (x == 0.0) return -INFINITY;
    if (!valid(x)) return x;
    vec2 parts = log_parts(x);
    return parts.x * 0.69314718056 + parts.y;
}

// x to the power y. A negative x gives no data unless y is whole.
float raised(float x, float y) {
    if (missing(x)) return x;
    if (y == 0.0) return 1.0;
    bool whole = y == floor(y);
    if (x < 0.0 && !whole) return NO_DATA;
    float size;
    if (x == 0.0 || !valid(x)) {
        size = (x == 0.0) == (y > 0.0) ? 0.0 : INFINITY;
    } else if (whole && abs(y) <= 15.0) {
        int n = int(abs(y));
        float a = y > 0.0 ? abs(x) : 1.0 / abs(x), b = a * a, c = b * b;
        size = ((n & 1) != 0 ? a : 1.0) * ((n & 2) != 0 ? b : 1.0) * ((n & 4) != 0 ? c : 1.0)
             * ((n & 8) != 0 ? c * c : 1.0);
    } else {
        // The high half of y times the exponent is exact, so the large whole part costs no digits.
        vec2 parts = log_parts(abs(x));
        precise float high = uintBitsToFloat(floatBitsToUint(y) & 0xfffff000u);
        precise float large = high * parts.x;
        precise float rest = (large - round(large)) + ((y - high) * parts.x + y * parts.y * 1.44269504089);
        float twos = round(large) + floor(rest);
        size = twos > 127.0 ? INFINITY : twos < -126.0 ? 0.0 : ldexp(exp2(fract(rest)), int(twos));
    }
    return x < 0.0 && whole && mod(y, 2.0) == 1.0 ? -size : size;
}

// Arithmetic that gives no data where IEEE 754 does. Drivers lose NaN by algebraic shortcuts, such as 0·x = 0,
// and `precise` forbids those. They may also never make or pass on a NaN, so the operands are looked at.
float plus(float a, float b) {
    precise float sum = a + b;
    return fs_holed(sum, missing(a) || missing(b) || (!valid(a) && !valid(b) && a != b));
}

float fs_minus(float a, float b) { return fs_holed(plus(a, -b), missing(b)); }

float times(float a, float b) {
    precise float product = a * b;
    return fs_holed(product, missing(a) || missing(b) || (a == 0.0 && !valid(b)) || (b == 0.0 && !valid(a)));
}

float over(float a, float b) {
    if (missing(a) || missing(b) || (a == 0.0 && b == 0.0) || (!valid(a) && !valid(b))) return NO_DATA;
    if (b == 0.0) return a > 0.0 ? INFINITY : -INFINITY;
    return abs(b) > 1e37 ? (0.25 * a) / (0.25 * b) : a / b; // a reciprocal this small would be flushed to 0
}

// The length of a finite vector, whose square may lie beyond float32.
float magnitude(vec2 arrow) {
    float size = abs(arrow.x) + abs(arrow.y), gain = size > 1e15 ? exp2(-80.0) : size < 1e-15 ? exp2(80.0) : 1.0;
    precise vec2 scaled = gain * arrow;
    precise float result = length(scaled) / gain;
    return result;
}

// The arc tangent, to float32's precision. A driver's own may be wrong in the fifth digit.
float arctan(float x) {
    float t = abs(x), base = t > 2.41421356 ? 1.57079632679 : t > 0.41421356 ? 0.78539816340 : 0.0;
    t = t > 2.41421356 ? -1.0 / t : t > 0.41421356 ? (t - 1.0) / (t + 1.0) : t;
    float z = t * t, tail = 1.0 / 9.0 - z * (1.0 / 11.0 - z * (1.0 / 13.0 - z / 15.0));
    float angle = base + t * (1.0 - z * (1.0 / 3.0 - z * (0.2 - z * (1.0 / 7.0 - z * tail))));
    return fs_holed(x < 0.0 ? -angle : angle, missing(x));
}
