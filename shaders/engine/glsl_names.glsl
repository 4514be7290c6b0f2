// GLSL's own names, for the editor and for the size of what `debug` shows. This file is never compiled.
// T is a number or a vector, as wide as the widest argument.

T abs(T x); T sign(T x); T floor(T x); T ceil(T x); T trunc(T x); T round(T x); T roundEven(T x); T fract(T x);
T mod(T x, T y); T min(T x, T y); T max(T x, T y); T clamp(T x, T low, T high); T mix(T x, T y, T share);
T step(T edge, T x); T smoothstep(T low, T high, T x); T fma(T a, T b, T c); T isnan(T x); T isinf(T x);
T modf(T x, out T whole); T frexp(T x, out T exponent); T ldexp(T x, T exponent);
T pow(T x, T y); T exp(T x); T exp2(T x); T log(T x); T log2(T x); T sqrt(T x); T inversesqrt(T x);
T radians(T degrees); T degrees(T radians); T sin(T angle); T cos(T angle); T tan(T angle);
T asin(T x); T acos(T x); T atan(T y, T x); T atan(T slope);
T sinh(T x); T cosh(T x); T tanh(T x); T asinh(T x); T acosh(T x); T atanh(T x);
float length(T x); float distance(T a, T b); float dot(T a, T b); vec3 cross(vec3 a, vec3 b); T normalize(T x);
T reflect(T incident, T normal); T refract(T incident, T normal, float ratio);
mat transpose(mat m); mat inverse(mat m); float determinant(mat m);
T lessThan(T a, T b); T lessThanEqual(T a, T b); T greaterThan(T a, T b); T greaterThanEqual(T a, T b);
T equal(T a, T b); T notEqual(T a, T b); bool any(T truths); bool all(T truths); T not(T truths);
T floatBitsToInt(T x); T floatBitsToUint(T x); T intBitsToFloat(T bits); T uintBitsToFloat(T bits);
T bitCount(T bits); T findLSB(T bits); T findMSB(T bits);

// For shaders with their own main.
vec4 texture(sampler2D image, vec2 place); vec4 textureLod(sampler2D image, vec2 place, float level);
vec4 texelFetch(sampler2D image, ivec2 pixel, int level); vec4 textureGather(sampler2D image, vec2 place);
vec4 textureOffset(sampler2D image, vec2 place, ivec2 offset); ivec2 textureSize(sampler2D image, int level);
vec4 imageLoad(image2D image, ivec2 pixel); void imageStore(image2D image, ivec2 pixel, vec4 value);
ivec2 imageSize(image2D image); void barrier();
int atomicAdd(inout int memory, int value); int atomicMin(inout int memory, int value);
int atomicMax(inout int memory, int value);
vec4 gl_FragCoord; uint gl_LocalInvocationIndex;
uvec3 gl_GlobalInvocationID, gl_LocalInvocationID, gl_WorkGroupID, gl_WorkGroupSize, gl_NumWorkGroups;
