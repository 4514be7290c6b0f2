// Contour lines: 1 on a line, and 0 elsewhere.
// The levels are base + k·interval. A pixel is on a line when it reaches a level that one of its four neighbours
// lies below.
// Reference: NumPy.
// halo: 1
// offset: cancels
uniform float interval = 10.0; // min=0 log unit=delta auto=10**floor(log10(max(p98-p2,1e-30)/4)) "The height between lines"
uniform float base = 0.0;      // unit=data "A level that has a line"
uniform float phase;           // = base - interval * round(base / interval) if interval > 0 else 0

float lower(float least, float v) { return valid(v) ? min(least, v) : least; }

float process(ivec2 p) {
    float centre = at(p);
    if (!valid(centre)) return centre;
    float least = lower(lower(centre, at(p - ivec2(1, 0))), at(p + ivec2(1, 0)));
    least = lower(lower(least, at(p - ivec2(0, 1))), at(p + ivec2(0, 1)));
    // Division is not exact on a GPU, so it only finds the nearest level, and a comparison decides.
    float nearest = interval > 0.0 ? round((centre - phase) / interval) : INFINITY;
    precise float level = phase + nearest * interval, before = phase + (nearest - 1.0) * interval;
    return float(least < (!valid(nearest) ? centre : level <= centre ? level : before));
}
