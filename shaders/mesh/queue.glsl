// The pieces that wait to be binned. A count beyond the room tells the host to make more, and try again.
layout(std430, binding = 2) buffer Counts { uint piece_count, clipped_count, entry_count; };
layout(std430, binding = 3) buffer Pieces { Piece pieces[]; };

uniform int room;

void enqueue(Piece piece) {
    uint slot = atomicAdd(piece_count, 1u);
    if (slot < uint(room)) pieces[slot] = piece;
}
