// The layout of a level of operations/laplace.py. Only its 8×8 blocks that have unknown cells are stored, side by side.

// The texel of a cell, or (-1, -1). `slots` has each block's number plus one, or 0. `size` is the number of blocks
// across and down, and then of those in a row of the stored ones.
ivec2 texel_of(sampler2DArray slots, ivec3 size, ivec2 cell) {
    ivec2 block = cell >> 3, inside = clamp(block, ivec2(0), size.xy - 1);
    int slot = int(fs_fetch(slots, ivec3(inside, 0)).x) - 1;
    return block != inside || slot < 0 ? ivec2(-1) : ivec2(slot & (size.z - 1), slot >> findMSB(size.z)) * 8 + (cell & 7);
}

// Zeros where nothing is stored.
vec4 stored_at(sampler2DArray values, ivec2 texel) {
    vec4 v = fs_fetch(values, ivec3(max(texel, 0), 0));
    return texel.x < 0 ? vec4(0.0) : v;
}

uniform sampler2DArray slots, finer_slots, coarser_slots;
uniform ivec3 size, finer_size, coarser_size;
uniform sampler2DArray blocks; // of the target: the column and row of each stored block

ivec2 cell_of(ivec2 texel) { return ivec2(fs_fetch(blocks, ivec3(texel >> 3, 0)).xy) * 8 + (texel & 7); }

// Right, down, left and up.
const ivec2 STEPS[4] = ivec2[](ivec2(1, 0), ivec2(0, 1), ivec2(-1, 0), ivec2(0, -1));

// A cell's equation is (one over its diagonal, its links to the right and down, its link to known values).
// This is the link from a cell to its kth neighbour. A known cell has zeros.
float link(vec4 own, vec4 neighbour, int k) { return k == 0 ? own.y : k == 1 ? own.z : k == 2 ? neighbour.y : neighbour.z; }
