// Lists the screen tiles that each queued piece touches. `lanes` invocations share a piece's rows of tiles.
// Along a row each edge function is monotonic, so bisection finds the span that all three let through.
#include "piece.glsl"
#include "items.glsl"
#include "queue.glsl"

layout(std430, binding = 4) writeonly buffer Entries { uvec2 entries[]; }; // a piece, and a tile of the cell

uniform int lanes;
uniform int first_piece;

// `span` is a first tile and the one after the last.
ivec2 narrowed(ivec2 span, int row, ivec2 from, ivec2 to) {
    bool rising = to.y < from.y;
    int low = span.x, high = span.y;
    while (low < high) {
        int middle = (low + high) >> 1;
        bool rejected = negative(edge_over(from, to, cell.xy + ivec2(middle, row) * TILE, TILE));
        if (rejected == rising) low = middle + 1;
        else high = middle;
    }
    return rising ? ivec2(low, span.y) : ivec2(span.x, low);
}

void main() {
    int i = item();
    if (i >= slice.y) return;
    int number = first_piece + i / lanes;
    Piece piece = pieces[number];
    ivec4 tiles = (within_cell(box_of(piece.a, piece.b, piece.c)) - cell.xyxy) / TILE;
    for (int row = tiles.y + i % lanes; row <= tiles.w; row += lanes) {
        ivec2 span = narrowed(ivec2(tiles.x, tiles.z + 1), row, piece.a, piece.b);
        span = narrowed(narrowed(span, row, piece.b, piece.c), row, piece.c, piece.a);
        if (span.x == span.y) continue;
        int slot = int(atomicAdd(entry_count, uint(span.y - span.x)));
        if (slot + span.y - span.x > room) return; // which also keeps the count from wrapping
        for (int column = span.x; column < span.y; column++)
            entries[slot++] = uvec2(number, column | row << 16);
    }
}
