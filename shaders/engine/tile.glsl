// Template: a slot's pixels around a work group's block, in shared memory. With an odd pitch and a plane for each
// component, neither a row nor a column of invocations meets in one bank.

const ivec2 ${slot}_size = FS_BLOCK + 2 * $halo;
const int ${slot}_pitch = ${slot}_size.x | 1, ${slot}_area = ${slot}_pitch * ${slot}_size.y;
shared float ${slot}_tile[$components * ${slot}_area];

int ${slot}_index(ivec2 cell) { return cell.y * ${slot}_pitch + cell.x + ($halo.y * ${slot}_pitch + $halo.x); }

#define FS_PART(k) ${slot}_tile[i + k * ${slot}_area]
#if $components == 1
float ${slot}_get(int i) { return FS_PART(0); }
void ${slot}_put(int i, float v) { FS_PART(0) = v; }
#elif $components == 2
vec2 ${slot}_get(int i) { return vec2(FS_PART(0), FS_PART(1)); }
void ${slot}_put(int i, vec2 v) { FS_PART(0) = v.x; FS_PART(1) = v.y; }
#else
vec4 ${slot}_get(int i) { return vec4(FS_PART(0), FS_PART(1), FS_PART(2), FS_PART(3)); }
void ${slot}_put(int i, vec4 v) { FS_PART(0) = v.x; FS_PART(1) = v.y; FS_PART(2) = v.z; FS_PART(3) = v.w; }
#endif
#undef FS_PART

int ${slot}_here; // the index of the pixel that is being computed

// The value at an offset from there. Where that is a constant, this is one instruction, which a run shares.
$type ${slot}_near(ivec2 d) {
#if $checked
    int inside = -int(all(lessThanEqual(uvec2(d + $halo), uvec2(2 * $halo))));
    $type v = ${slot}_get(${slot}_here + (d.y * ${slot}_pitch + d.x & inside));
    return intBitsToFloat(floatBitsToInt(v) & inside | floatBitsToInt(NO_DATA) & ~inside);
#else
    return ${slot}_get(${slot}_here + (d.y * ${slot}_pitch + d.x));
#endif
}
