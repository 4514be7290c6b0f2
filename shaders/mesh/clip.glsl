// Cuts the triangles that cross the near plane or the guard band, and queues what is left of them.
// It is a pass of its own because its arrays of doubles would cost the common case its registers.
#include "piece.glsl"
#include "faces.glsl"
#include "items.glsl"
#include "queue.glsl"

const int MOST = 8; // corners, after five planes

dvec4 point_of(ivec4 corner) {
    double height = nearness_of(corner);
    if (!projected(corner)) return dvec4(intBitsToFloat(corner.xy), height, lens.x - lens.y * height);
    precise dvec2 at = (dvec2(corner.xy) + dvec2(rest_of(corner))) / double(ONE);
    return dvec4(at, height, 1.0) * (lens.x / (1.0 + lens.y * height));
}

double inset(dvec4 point, int plane) {
    if (plane == 0) return point.w - lens.z;
    double along = plane < 3 ? point.x : point.y;
    // A little beyond the guard band, so that no projected corner is ever cut off.
    return (GUARD + 1.0) * point.w + ((plane & 1) == 0 ? along : -along);
}

void main() {
    int i = item();
    if (i >= slice.y) return;
    uvec3 indices = face(i);
    ivec4 a = corners[indices.x], b = corners[indices.y], c = corners[indices.z];
    if (projected(a) && projected(b) && projected(c)) return;
    if (a.w == INVALID || b.w == INVALID || c.w == INVALID) return;

    // A corner that survives keeps its fixed-point position, which unclipped neighbours share.
    dvec4 points[MOST], kept_points[MOST];
    ivec4 snapped[MOST], kept[MOST];
    snapped[0] = a, snapped[1] = b, snapped[2] = c;
    int count = 3;
    for (int k = 0; k < 3; k++) points[k] = point_of(snapped[k]);
    for (int plane = 0; plane < 5; plane++) {
        int n = 0;
        for (int k = 0; k < count; k++) {
            int next = k + 1 == count ? 0 : k + 1;
            double here = inset(points[k], plane), there = inset(points[next], plane);
            if (here >= 0.0 && n < MOST) {
                kept_points[n] = points[k];
                kept[n++] = snapped[k];
            }
            if ((here >= 0.0) != (there >= 0.0) && n < MOST) {
                // Always from the inside outwards, so that both triangles of an edge get the same point.
                dvec4 inner = points[here >= 0.0 ? k : next], outer = points[here >= 0.0 ? next : k];
                double share = max(here, there) / abs(here - there);
                kept_points[n] = inner + (outer - inner) * share;
                kept[n++] = ivec4(OUTSIDE);
            }
        }
        count = n;
        for (int k = 0; k < count; k++) {
            points[k] = kept_points[k];
            snapped[k] = kept[k];
        }
    }
    for (int k = 0; k < count; k++)
        if (!projected(snapped[k])) snapped[k] = project(points[k]);
    for (int k = 2; k < count; k++) {
        Piece piece;
        bool has_area = set_up(snapped[0], snapped[k - 1], snapped[k], uint(batch.x + i), piece);
        if (has_area && !empty(within_cell(box_of(piece.a, piece.b, piece.c)))) enqueue(piece);
    }
}
