// One invocation a triangle. It draws a small one at once, and queues a large one for the tiles.
#include "piece.glsl"
#include "depth_test.glsl"
#include "faces.glsl"
#include "items.glsl"
#include "queue.glsl"

const int NARROW = 100; // pixels: up to this side, edge functions fit 32 bits

void draw(Piece piece, ivec4 box) {
    // The edges that face a, b and c.
    ivec3 x = ivec3(piece.b.x, piece.c.x, piece.a.x), y = ivec3(piece.b.y, piece.c.y, piece.a.y);
    ivec3 dx = x.yzx - x, dy = y.yzx - y;
    ivec3 biases = ivec3(bias(piece.c - piece.b), bias(piece.a - piece.c), bias(piece.b - piece.a));
    ivec3 row = dx * (box.y * ONE - y) - dy * (box.x * ONE - x) - biases;
    for (int j = box.y; j <= box.w; j++, row += dx * ONE) {
        ivec3 edges = row;
        for (int i = box.x; i <= box.z; i++, edges -= dy * ONE)
            if ((edges.x | edges.y | edges.z) >= 0)
                plot(ivec2(i, j), nearness_in(piece, vec2(edges.yz)), piece.triangle);
    }
}

void main() {
    int i = item();
    if (i >= slice.y) return;
    uvec3 indices = face(i);
    ivec4 a = corners[indices.x], b = corners[indices.y], c = corners[indices.z];
    if (!(projected(a) && projected(b) && projected(c))) {
        atomicAdd(clipped_count, 1u);
        return;
    }
    ivec4 box = box_of(a.xy, b.xy, c.xy);
    Piece piece;
    if (empty(within_cell(box)) || !set_up(a, b, c, uint(batch.x + i), piece)) return;
    ivec2 size = box.zw - box.xy + 1;
    if (max(size.x, size.y) <= NARROW && size.x * size.y <= SMALL)
        draw(piece, within_cell(box));
    else
        enqueue(piece);
}
