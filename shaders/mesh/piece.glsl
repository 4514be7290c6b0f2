// A triangle that is set up for drawing, and its edge functions, which are exact integers.
#include "corner.glsl"

struct Piece {
    ivec2 a, b, c;    // in the order that makes the edge functions positive inside
    vec2 slopes;      // nearness for each unit of the edge functions that face b and c
    vec2 limits;      // of the nearness
    float nearness;   // at a
    uint triangle;
};

uniform ivec4 cell; // the first and the last pixel that are being drawn

// Signed 64-bit integers as (low, high): core GLSL has no such type.
uvec2 product(int x, int y) {
    int high, low;
    imulExtended(x, y, high, low);
    return uvec2(low, high);
}

uvec2 sum(uvec2 x, uvec2 y) {
    uint carry;
    uint low = uaddCarry(x.x, y.x, carry);
    return uvec2(low, x.y + y.y + carry);
}

bool negative(uvec2 x) { return int(x.y) < 0; }
float magnitude(uvec2 x) { precise float size = float(x.y) * 4294967296.0 + float(x.x); return size; }
uvec2 wide_cross(ivec2 u, ivec2 v) { return sum(product(u.x, v.y), product(-u.y, v.x)); }

// The top-left rule: a centre that is on an edge belongs to the triangle on its right, or else below it.
int bias(ivec2 along) { return along.y < 0 || (along.y == 0 && along.x > 0) ? 0 : 1; }

// Not negative for the pixels that the edge lets in.
uvec2 edge_at(ivec2 from, ivec2 to, ivec2 pixel) {
    return sum(wide_cross(to - from, pixel * ONE - from), uvec2(-bias(to - from)));
}

// The same for the best-placed pixel of a square, which the edge rejects whole if this is negative.
uvec2 edge_over(ivec2 from, ivec2 to, ivec2 first, int side) {
    return edge_at(from, to, first + (side - 1) * ivec2(to.y < from.y, to.x > from.x));
}

// The first and the last pixel centre within the bounding box.
ivec4 box_of(ivec2 a, ivec2 b, ivec2 c) {
    return ivec4(min(a, min(b, c)) + (ONE - 1), max(a, max(b, c))) >> SUBPIXEL;
}

ivec4 within_cell(ivec4 box) { return ivec4(max(box.xy, cell.xy), min(box.zw, cell.zw)); }
bool empty(ivec4 box) { return box.x > box.z || box.y > box.w; }

// False for a triangle with no area.
bool set_up(ivec4 a, ivec4 b, ivec4 c, uint triangle, out Piece piece) {
    if (negative(wide_cross(b.xy - a.xy, c.xy - a.xy))) {
        ivec4 other = b;
        b = c;
        c = other;
    }
    float area = magnitude(wide_cross(b.xy - a.xy, c.xy - a.xy));
    vec3 q = vec3(nearness_of(a), nearness_of(b), nearness_of(c));
    // Rounding moved the corners. Sliding them along the true plane keeps that out of the values.
    vec2 ra = rest_of(a), rb = rest_of(b) - ra, rc = rest_of(c) - ra;
    precise vec2 u = vec2(b.xy - a.xy) + rb, v = vec2(c.xy - a.xy) + rc, rise = q.yz - q.x;
    precise float true_area = u.x * v.y - u.y * v.x;
    precise vec2 gradient = vec2(0.0);
    if (abs(true_area) > area / 64.0)
        gradient = rise.x * (vec2(v.y, -v.x) / true_area) + rise.y * (vec2(-u.y, u.x) / true_area);
    precise vec3 slid = gradient.x * vec3(ra.x, rb.x, rc.x) + gradient.y * vec3(ra.y, rb.y, rc.y);
    precise vec2 slopes = (rise - slid.yz) / area;
    precise float start = q.x - slid.x;
    vec2 limits = vec2(min(q.x, min(q.y, q.z)), max(q.x, max(q.y, q.z)));
    piece = Piece(a.xy, b.xy, c.xy, slopes, limits, start, triangle);
    return area > 0.0;
}

// `facing` holds the biased edge functions that face b and c: barycentric coordinates, times the area.
float nearness_in(Piece piece, vec2 facing) {
    precise vec2 parts = (facing + vec2(bias(piece.a - piece.c), bias(piece.b - piece.a))) * piece.slopes;
    precise float nearness = piece.nearness + (parts.x + parts.y);
    return clamp(nearness, piece.limits.x, piece.limits.y);
}
