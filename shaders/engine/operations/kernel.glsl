// What both ways of convolving share. A result is the sum of weight_at(j) times the value at p - lead + j.

#include "operand.glsl"
#include "../edges.glsl"

uniform sampler2DArray weights;
uniform ivec3 kernel, lead;
uniform bool turned;
uniform ivec3 bounds;   // of the input, with the length of the stack
uniform int plane_step; // between neighbours along the stack
uniform vec3 weighing; // a factor that makes the weights' sizes add up to 1 at most; their sum then; 1 if they have one sign
uniform vec3 gains_of; // in the result: of a sum of such weights; of the pivot; and of 1

float weight_at(ivec3 j) {
    j = turned ? j : kernel - 1 - j;
    int index = (j.z * kernel.y + j.y) * kernel.x + j.x;
    return weighing.x * texel_of(weights, index & 4095, index >> 12, 0).x;
}

// The edge mode, and whether a read may lie more than one image's size outside.
#ifndef EDGE
#define EDGE 0
#endif
#ifndef FAR
#define FAR 0
#endif

// -1 where there is no data.
int inside(int i, int n) { return EDGE == 3 ? (uint(i) < uint(n) ? i : -1) : fs_inside(i, n, EDGE, FAR == 1); }

// The plane that lies `offset` further along the stack, of one counted from `first_plane`; or -1.
int plane_beside(int plane, int offset) {
    int own = (first_plane + plane) / plane_step % bounds.z, other = inside(own + offset, bounds.z);
    return other < 0 ? -1 : first_plane + plane + (other - own) * plane_step;
}

float value_at(ivec3 q) { return EDGE == 3 && min(q.x, min(q.y, q.z)) < 0 ? NO_DATA : fs_texel(image, place, q.xy, q.z).x; }

// `sum` is of the valid values less the pivot, and `lost` of the weights of the others. Those are left out of a
// kernel of one sign. Under any other, or where almost no weight is left, they count as the centre.
float convolved(float centre, float pivot, float sum, float lost) {
    float left = weighing.y - lost;
    bool leaves_out = weighing.z > 0.0 && abs(left) > 1e-3 * abs(weighing.y);
    precise float rise = centre - pivot;
    sum = lost == 0.0 ? sum : leaves_out ? sum * (weighing.y / left) : sum + lost * rise;
    precise float result = (gains_of.x * sum + gains_of.y * pivot) + gains_of.z;
    return valid(centre) ? result : centre;
}
