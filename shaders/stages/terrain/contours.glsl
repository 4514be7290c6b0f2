// Contour lines: 1 on a line, and 0 elsewhere.
// The levels are base + k·interval. A pixel is on a thin line when it reaches a level that one of its four neighbours
// lies below. Wider and smooth lines go by the distance from where the level is crossed, and smooth ones give the
// share of each pixel that they cover.
// Reference: NumPy.
// halo: reach
// offset: cancels
// result kind: lines
// replace process: thin if width == 1 and not (index or antialias)
uniform float interval = 10.0; // min=0 log unit=delta auto=10**floor(log10(max(p98-p2,1e-30)/4)) "The height between lines"
uniform float base = 0.0;      // unit=data "A level that has a line"
uniform int width = 1;         // min=1 max=15 unit=px "Of a line"
uniform int index = 0;         // min=0 max=100 slider=0,10 "Every nth line from the base is an index line. 0 gives none"
uniform int index_width = 3;   // min=1 max=15 unit=px when=index "Of an index line"
uniform bool antialias = false; // "Give the lines smooth edges"
uniform float phase;           // = base - interval * round(base / interval) if interval > 0 else 0
uniform vec2 index_levels;     // = (min(index * interval, 3e38), base - index * interval * round(base / index / interval) if index * interval > 0 else 0)
uniform int reach;             // = max(width, index_width if index else 1) // 2 + 2

// The neighbours to the left and right, above and below. A missing one takes the centre's value.
vec4 around(ivec2 p, float centre) {
    vec4 v = vec4(at(p - ivec2(1, 0)), at(p + ivec2(1, 0)), at(p - ivec2(0, 1)), at(p + ivec2(0, 1)));
    for (int k = 0; k < 4; ++k) v[k] = valid(v[k]) ? v[k] : centre;
    return v;
}

// The highest level that a value reaches. Division is not exact on a GPU, so it only finds the nearest level, and a
// comparison decides.
float level_under(float v, float step, float start) {
    float nearest = step > 0.0 ? round((v - start) / step) : INFINITY;
    precise float level = start + nearest * step, before = start + (nearest - 1.0) * step;
    return !valid(nearest) ? v : level <= v ? level : before;
}

float least_of(vec4 v) { return min(min(v.x, v.y), min(v.z, v.w)); }

// pass thin: 1
float thin(ivec2 p) {
    float centre = at(p);
    return valid(centre) ? float(least_of(around(p, centre)) < level_under(centre, interval, phase)) : centre;
}

// On a thin line: the direction downhill, the distance in it to the level, and the line's width. Elsewhere zeros.
// pass crossing: 1
vec4 crossing(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return vec4(0.0);
    vec4 v = around(p, centre);
    float major = level_under(centre, index_levels.x, index_levels.y);
    bool indexed = index > 0 && least_of(v) < major;
    float level = indexed ? major : level_under(centre, interval, phase);
    if (least_of(v) >= level) return vec4(0.0);
    // Towards a neighbour beyond the level it is the drop to that one, and else a central difference.
    vec4 drops = 0.25 * centre - 0.25 * v;
    vec2 steeper = mix(-drops.xz, drops.yw, greaterThanEqual(drops.yw, drops.xz));
    vec2 fall = mix(0.5 * (drops.yw - drops.xz), steeper, lessThan(min(v.xz, v.yw), vec2(level)));
    float most = max(max(abs(fall.x), abs(fall.y)), 1e-37), size = max(length(fall / most), 1e-9);
    return vec4(fall / most / size, (0.25 * centre - 0.25 * level) / most / size, indexed ? index_width : width);
}

float process(ivec2 p) {
    float cover = 0.0;
    for (int y = -reach; y <= reach; ++y) {
        for (int x = -reach; x <= reach; ++x) {
            ivec2 q = p + ivec2(x, y);
            vec4 line = crossing_at(q);
            // To the piece of the line that this pixel stands for, which reaches as far as its neighbours' begin.
            vec2 apart = vec2(dot(vec2(x, y), line.xy) + line.z, max(abs(dot(vec2(y, -x), line.xy)) - 0.7, 0.0));
            float within = 0.5 * line.w - length(apart);
            float own = antialias ? min(within + 0.5, 1.0) : float(line.w > 1.0 ? within > 1e-3 : q == p);
            cover = line.w > 0.0 && q == clamp(q, ivec2(0), image_size - 1) ? max(cover, own) : cover;
        }
    }
    return valid(at(p)) ? cover : at(p);
}
