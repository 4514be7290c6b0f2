// Draws one piece within one tile, BLOCK × BLOCK pixels an invocation. Every entry is the same amount of work.
#include "piece.glsl"
#include "depth_test.glsl"
#include "items.glsl"

layout(std430, binding = 3) readonly buffer Pieces { Piece pieces[]; };
layout(std430, binding = 4) readonly buffer Entries { uvec2 entries[]; };

const int ACROSS = TILE / BLOCK;
// A spread block takes every ACROSS-th pixel, so that neighbouring invocations write neighbouring words.
const int STRIDE = SPREAD == 1 ? ACROSS : 1;

void main() {
    int i = item();
    if (i >= slice.y) return;
    uvec2 entry = entries[i / (ACROSS * ACROSS)];
    Piece piece = pieces[entry.x];
    ivec2 block = ivec2(i, i / ACROSS) & (ACROSS - 1);
    ivec2 first = cell.xy + ivec2(entry.y & 0xffffu, entry.y >> 16) * TILE + block * (SPREAD == 1 ? 1 : BLOCK);

    ivec2 from[3] = ivec2[](piece.b, piece.c, piece.a), to[3] = ivec2[](piece.c, piece.a, piece.b);
    uvec2 row[3], across[3], down[3];
    for (int k = 0; k < 3; k++) {
#if SPREAD == 0 && BLOCK > 1
        if (negative(edge_over(from[k], to[k], first, BLOCK))) return;
#endif
        row[k] = edge_at(from[k], to[k], first);
        across[k] = product(from[k].y - to[k].y, STRIDE * ONE);
        down[k] = product(to[k].x - from[k].x, STRIDE * ONE);
    }
    for (int y = 0; y < BLOCK; y++) {
        uvec2 edges[3] = row;
        for (int x = 0; x < BLOCK; x++) {
            ivec2 pixel = first + ivec2(x, y) * STRIDE;
            if (!negative(edges[0] | edges[1] | edges[2]) && all(lessThanEqual(pixel, cell.zw)))
                plot(pixel, nearness_in(piece, vec2(magnitude(edges[1]), magnitude(edges[2]))), piece.triangle);
            for (int k = 0; k < 3; k++) edges[k] = sum(edges[k], across[k]);
        }
        for (int k = 0; k < 3; k++) row[k] = sum(row[k], down[k]);
    }
}
