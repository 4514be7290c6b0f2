// NumPy's operators and functions that GLSL lacks, for users' formulas. A kernel gets this file only where a
// formula needs it, and with a prefix on every name, so that none can clash with a stage's own.

#include <maths.glsl>

float quotient(float a, float b) {
    precise float ratio = a / b;
    return fs_holed(ratio, missing(a) || missing(b) || (a == 0.0 && b == 0.0) || (!valid(a) && !valid(b)));
}

// GLSL's functions and comparisons may lose a hole. So `noted` takes each of their operands, and `kept` the result,
// with the number of operands. In between, a bit of this stack says whether each was a hole.
uint fs_numpy_holes = 0u;

float noted(float operand) {
    fs_numpy_holes = fs_numpy_holes << 1 | uint(missing(operand));
    return operand;
}

bool popped(int operands) {
    bool hole = (fs_numpy_holes & (1u << operands) - 1u) != 0u;
    fs_numpy_holes >>= operands;
    return hole && !fs_keeps_nan;
}

float kept(float result, int operands) { return fs_holed(result, popped(operands)); }
bool kept(bool result, int operands) { return !popped(operands) && result; }

float power(float x, float y) {
    if ((y == 0.0 && !missing(y)) || (x == 1.0 && !missing(x))) return 1.0;
    if (missing(x) || missing(y)) return NO_DATA;
    if (!valid(y)) return x == -1.0 ? 1.0 : (abs(x) > 1.0) == (y > 0.0) ? INFINITY : 0.0;
    return raised(x, y);
}

// Long division, in which every step is exact. GLSL's mod() is not, and can miss by a whole divisor.
float fmod(float a, float b) {
    if (!valid(a) || missing(b) || b == 0.0) return NO_DATA;
    if (abs(a) < abs(b)) return a;
    int top, bottom;
    frexp(a, top);
    precise float rest = abs(a), part = ldexp(frexp(abs(b), bottom) * 2.0, top - 1);
    for (int bit = top; bit >= bottom; --bit) {
        rest -= rest >= part ? part : 0.0;
        part *= 0.5;
    }
    return a < 0.0 ? -rest : rest;
}

// It has the sign of the divisor. GLSL's % is undefined for negative numbers.
float remainder(float a, float b) {
    float rest = fmod(a, b);
    return valid(rest) && rest != 0.0 && (rest < 0.0) != (b < 0.0) ? rest + b : rest;
}

int whole_remainder(int a, int b) {
    int rest = b == 0 ? 0 : int(uint(abs(a)) % uint(abs(b))) * sign(a);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

float floor_divide(float a, float b) {
    if (b == 0.0) return over(a, b);
    float rest = fmod(a, b);
    return missing(rest) ? rest : round(over(a - rest, b)) - float(rest != 0.0 && (rest < 0.0) != (b < 0.0));
}

int whole_floor_divide(int a, int b) { return b == 0 ? 0 : (a - whole_remainder(a, b)) / b; }

float hypot(float a, float b) {
    if (abs(a) == INFINITY || abs(b) == INFINITY) return INFINITY;
    return missing(a) || missing(b) ? NO_DATA : magnitude(vec2(a, b));
}

float arctan2(float y, float x) {
    if (missing(x) || missing(y)) return NO_DATA;
    bool tie = abs(x) == abs(y); // both may be 0, or infinite
    float angle = tie ? float(x != 0.0) * 0.78539816340 : arctan(over(abs(y), abs(x)));
    angle = x < 0.0 ? 3.14159265359 - angle : angle;
    return y < 0.0 ? -angle : angle;
}

float minimum(float a, float b) { return missing(a) || (!missing(b) && a < b) ? a : b; }
float maximum(float a, float b) { return missing(a) || (!missing(b) && a > b) ? a : b; }
float fmin(float a, float b) { return missing(b) || (!missing(a) && a < b) ? a : b; }
float fmax(float a, float b) { return missing(b) || (!missing(a) && a > b) ? a : b; }
float clip(float x, float least, float most) { return minimum(maximum(x, least), most); }
float square(float x) { return times(x, x); }
float cbrt(float x) { return x < 0.0 ? -raised(-x, 1.0 / 3.0) : raised(x, 1.0 / 3.0); }
float log10(float x) { return times(ln(x), 0.43429448190); }

// The factor makes up for the rounding of 1 + x.
float log1p(float x) {
    precise float sum = 1.0 + x, kept = sum - 1.0;
    return !valid(x) || kept == 0.0 ? (x < -1.0 ? NO_DATA : x) : times(ln(sum), over(x, kept));
}

float expm1(float x) {
    float series = 1.0 + x / 2.0 * (1.0 + x / 3.0 * (1.0 + x / 4.0 * (1.0 + x / 5.0 * (1.0 + x / 6.0))));
    return missing(x) ? x : abs(x) < 0.25 ? x * series : exp(x) - 1.0;
}
