// Windows on the levels of a pyramid, in one texture; see surface/atlas.py.

uniform sampler2DArray atlas, levels;
uniform int finest, coarsest;

// What takes a level's texel to that of the atlas (xy), and its cell to that of the bounds (zw).
ivec4 shifts_of(int level) { return ivec4(fs_entry(levels, 2 * level)); }

// The texels that the atlas has of a level.
vec4 window_of(int level) { return fs_entry(levels, 2 * level + 1); }

float value_at(ivec2 q, int plane) { return fs_fetch(atlas, ivec3(q, plane)).x; }

// The level that has at least one texel for this many of level 0, and less than two.
int level_for(float texels) { return (floatBitsToInt(max(texels, 1.0)) >> 23) - 127; }
