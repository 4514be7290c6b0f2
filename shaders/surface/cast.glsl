// Gives each ray the depth at which it meets the surface, and the light there.
//
// The surface is a sheet, bilinear between pixels' centres, and absent over each pixel that is a hole. A ray walks
// a quadtree of cells, skips those whose bounds it passes, and stops descending where a cell is as small as the
// space between rays. Cell j of a level lies between its texels j - 1 and j, so the tree is half a pixel off the
// raster. Neighbours of different levels do not meet exactly. To leave no crack, a ray remembers which side of the
// sheet it was on, and a change of side between two cells is a hit.

#include "atlas.glsl"
#include "ray.glsl"

uniform sampler2DArray bounds;
uniform float nearest;  // the depth at which rays begin
uniform vec4 to_slope;  // the matrix from a gradient in this space to that in the world
uniform float fall;     // its sign is that of the exaggeration
uniform float shading;

const float EMPTY = 8.0; // as in bounds.glsl
const int MOST_STEPS = 20000;
const vec3 SUN = vec3(-0.5, 0.5, 0.70710678);

// Whether the corner nearest to this place in a cell has a height.
bool is_solid(vec4 known, vec2 place) {
    vec2 row = place.y < 0.5 ? known.xy : known.zw;
    return (place.x < 0.5 ? row.x : row.y) > 0.0;
}

// The share of the way from a to b at which a ray meets one cell's sheet, or else 2.
float meet(ivec2 texel, vec3 a, vec3 b, inout float side) {
    vec4 h = vec4(value_at(texel - 1, 0), value_at(texel - ivec2(0, 1), 0), value_at(texel - ivec2(1, 0), 0), value_at(texel, 0));
    bvec4 holes = bvec4(missing(h.x), missing(h.y), missing(h.z), missing(h.w));
    vec4 known = vec4(not(holes));
    h = mix(h, vec4(0.0), holes);
    h = mix(h, vec4(dot(h, known) / max(dot(known, known), 1.0)), holes);

    // The ray's height above the sheet is c + s * (l + s * q).
    vec3 d = b - a;
    float across = h.y - h.x, down = h.z - h.x, twist = h.w - h.z - across;
    float c = a.z - h.x - across * a.x - (down + twist * a.x) * a.y;
    float l = d.z - (across + twist * a.y) * d.x - (down + twist * a.x) * d.y, q = -twist * d.x * d.y;
    float square = l * l - 4.0 * q * c, w = -0.5 * (l + (l < 0.0 ? -1.0 : 1.0) * sqrt(max(square, 0.0)));
    vec2 roots = vec2(abs(c) < 2.0 * abs(w) ? c / w : 2.0, abs(w) < 2.0 * abs(q) ? w / q : 2.0);
    bool first = square >= 0.0 && roots.x >= 0.0 && roots.x <= 1.0 && is_solid(known, a.xy + roots.x * d.xy);
    bool second = square >= 0.0 && roots.y >= 0.0 && roots.y <= 1.0 && is_solid(known, a.xy + roots.y * d.xy);
    float share = min(first ? roots.x : 2.0, second ? roots.y : 2.0);

    bool crossed = side != 0.0 && side * c <= 0.0 && is_solid(known, a.xy);
    float leaves_on = is_solid(known, b.xy) ? (c + l + q < 0.0 ? -1.0 : 1.0) : 0.0;
    float comes_from = (l + 2.0 * q * share) > 0.0 ? -1.0 : 1.0;
    side = crossed ? side : share <= 1.0 ? comes_from : leaves_on;
    return crossed ? 0.0 : share;
}

// By differences over one texel, which unlike the sheet's own gradient do not jump between cells.
float light_at(vec2 point, int level) {
    vec2 place = point / float(1 << level), t = place - floor(place + 0.5) + 0.5;
    ivec2 texel = ivec2(floor(place + 0.5)) - 1 + shifts_of(level).xy;
    float h[9];
    for (int k = 0; k < 9; ++k) h[k] = value_at(texel + ivec2(k % 3 - 1, k / 3 - 1), 0);
    vec3 x = vec3(0.5 * (1.0 - t.x) * (1.0 - t.x), 0.5 + t.x * (1.0 - t.x), 0.5 * t.x * t.x);
    vec3 y = vec3(0.5 * (1.0 - t.y) * (1.0 - t.y), 0.5 + t.y * (1.0 - t.y), 0.5 * t.y * t.y);
    vec2 sum = vec2(0.0), weight = vec2(1e-9);
    for (int k = 0; k < 6; ++k) {
        int i = k & 1, j = k >> 1;
        vec2 from = vec2(h[3 * j + i], h[3 * i + j]), to = vec2(h[3 * j + i + 1], h[3 * i + j + 3]);
        bvec2 hole = bvec2(missing(from.x) || missing(to.x), missing(from.y) || missing(to.y));
        vec2 share = (i == 0 ? 1.0 - t : t) * vec2(y[j], x[j]);
        sum += mix(share * (to - from), vec2(0.0), hole);
        weight += mix(share, vec2(0.0), hole);
    }
    vec2 slope = clamp(mat2(to_slope) * (sum / weight / float(1 << level)), -1e9, 1e9);
    return mix(1.0, max(0.0, dot(normalize(vec3(-slope, 1.0)), SUN)) / SUN.z, shading);
}

vec4 fs_main(ivec2 p, int plane) {
    vec3 start = origin_of(p) + vec3(0.5, 0.5, 0.0), d = heading_of(p);
    d = mix(d, vec3(1e-20), lessThan(abs(d), vec3(1e-20)));
    vec3 per_unit = 1.0 / d;
    vec3 one = (vec3(0.5, 0.5, -0.6) - start) * per_unit, other = (vec3(raster + 0.5, 0.6) - start) * per_unit;
    vec3 enters = min(one, other), leaves = max(one, other);
    float t = max(max(enters.x, enters.y), max(enters.z, nearest)), end = min(min(leaves.x, leaves.y), leaves.z);
    float side = t == enters.z ? -sign(d.z) : 0.0, depth = MISS; // 1 above the sheet, -1 below, 0 not known

    int level = coarsest;
    ivec2 last = ivec2(raster), onward = ivec2(greaterThan(d.xy, vec2(0.0)));
    ivec2 cell = clamp(ivec2(clamp(start.xy + t * d.xy, vec2(0.0), raster)), ivec2(0), last) >> level;
    bool walking = t < end;
    for (int steps = 0; walking && steps < MOST_STEPS; ++steps) {
        ivec4 shifts = shifts_of(level);
        float size = float(1 << level);
        vec2 corner = vec2(cell) * size, exits = (corner + vec2(onward) * size - start.xy) * per_unit.xy;
        float until = max(t, min(min(exits.x, exits.y), end));
        vec3 a = start + t * d, b = start + until * d;

        vec2 ends = level > finest ? fs_fetch(bounds, ivec3(cell + shifts.zw, 0)).xy : vec2(1.0, -1.0);
        float low = min(ends.x, ends.y), high = max(ends.x, ends.y);
        bool over = min(a.z, b.z) > high && side >= 0.0, under = max(a.z, b.z) < low && side <= 0.0;
        bool passes = ends.x == EMPTY || over || under;
        bool descends = !passes && ends.x < ends.y && level > level_for(spacing_at(t));
        if (descends) {
            // On to where the ray comes within the bounds, and into the child that it is then over.
            float beyond = a.z > high && side >= 0.0 ? 1.0 : a.z < low && side <= 0.0 ? -1.0 : 0.0;
            t = beyond == 0.0 ? t : clamp(((beyond > 0.0 ? high : low) - start.z) * per_unit.z, t, until);
            side = beyond == 0.0 ? side : beyond;
            vec2 middle = (corner + 0.5 * size - start.xy) * per_unit.xy;
            cell = 2 * cell + ivec2(equal(ivec2(greaterThanEqual(vec2(t), middle)), onward));
            level -= 1;
        } else {
            float share = 2.0;
            if (passes) side = ends.x == EMPTY ? 0.0 : over ? 1.0 : -1.0;
            else share = meet(cell + shifts.xy, vec3((a.xy - corner) / size, a.z), vec3((b.xy - corner) / size, b.z), side);
            depth = share <= 1.0 ? mix(t, until, share) : MISS;
            ivec2 crossing = exits.x < exits.y ? ivec2(1, 0) : ivec2(0, 1), next = cell + crossing * (2 * onward - 1);
            walking = share > 1.0 && until < end && next == clamp(next, ivec2(0), last >> level);
            if (walking) {
                // Up to the largest cell that begins here.
                ivec2 border = (cell + onward) * crossing;
                int up = min(findLSB(border.x + border.y), coarsest - level);
                t = until;
                cell = next >> up;
                level += up;
            }
        }
    }
    if (depth == MISS) return vec4(MISS);
    vec2 corner = vec2(cell << level), point = clamp(start.xy + depth * d.xy, corner, corner + 0.999 * float(1 << level));
    return vec2(depth, side * fall < 0.0 ? 0.4 : light_at(point, level)).xyxy; // its underside is dark
}
