// Cast shadows: 1 where the sun reaches a pixel, and 0 elsewhere.
// A ray leaves each pixel towards the sun, as far as the image's edge, and holes cast no shadow. Heights are
// interpolated where it crosses a column or a row. Beyond its first 16 pixels or so it shares the rays beside it, which
// can move a shadow's edge by a pixel. The ground is flat, with the pixel size of the image's centre. Each layer must
// fit on the device whole.
// Reference: a ray march from each pixel in NumPy.
// halo: all
// edge: missing
// offset: ignores
// result kind: shade
uniform float azimuth = 315.0; // min=0 max=360 unit=° "Where the sun stands, clockwise from grid north"
uniform float altitude = 35.0; // min=0 max=90 unit=° "The sun's height above the horizon"
uniform float z_factor = 1.0;  // min=0 slider=0.1,20 log "Vertical exaggeration, or ground units in one unit of height where the file does not say"
uniform vec2 bearing;          // = (round(1e12 * sin(radians(azimuth))) / 1e12, round(1e12 * cos(radians(azimuth))) / 1e12)
uniform float climb;           // = min(tan(radians(altitude)) / max(z_factor, 1e-30), 1e30)

// Places are (steps towards the sun, pixels to the side). A step is one column, or one row if rays cross more rows.
// Every 16 steps lies a gate. Shared rays pass the gates one pixel apart, and the one that passes just beside pixel y
// of gate g is kept in entry (g, y) of the first three passes. There its value is the least height from which
// it clears what lies ahead: up to the next gate, for 16 gates, and to the edge.

const float CLEAR = -3e38;
bool by_rows, backwards;
ivec2 sides;  // of the image, as a place
float drift;  // of a ray to the side, in a step
float rise;   // of a ray, in a step

void aim() {
    fs_measure(image_size / 2);
    vec2 towards = (fs_to_picture * bearing) / pixel_size * vec2(fs_right, up); // pixels for a unit of length
    by_rows = abs(towards.y) > abs(towards.x);
    towards = by_rows ? towards.yx : towards;
    backwards = towards.x < 0.0;
    sides = by_rows ? image_size.yx : image_size;
    drift = towards.y / abs(towards.x);
    drift = abs(drift) > 0.999999 ? sign(drift) : drift; // a diagonal meets pixels' centres, however division rounds
    rise = min(climb / abs(towards.x), 1e30);
}

ivec2 as_pixel(ivec2 place) {
    place.x = backwards ? (sides.x - 1 | 15) - place.x : place.x;
    return by_rows ? place.yx : place;
}

ivec2 as_place(ivec2 pixel) {
    pixel = by_rows ? pixel.yx : pixel;
    return ivec2(backwards ? (sides.x - 1 | 15) - pixel.x : pixel.x, pixel.y);
}

ivec2 as_entry(int gate, int y) {
    ivec2 cell = as_pixel(ivec2(16 * gate, y)) >> 4;
    return ivec2(16 * cell.x + (y & 15), cell.y);
}

ivec2 as_gate(ivec2 entry) {
    ivec2 place = as_place(ivec2(entry.x & ~15, 16 * entry.y));
    return ivec2(place.x >> 4, place.y + (entry.x & 15));
}

// How far the shared rays have drifted by a gate.
float drifted(int gate) {
    precise float pixels = drift * float(16 * gate);
    return pixels;
}

// Between two values, or the nearer one where the other is CLEAR.
float between(float a, float b, float share) {
    return min(a, b) > CLEAR ? a + share * (b - a) : share < 0.5 ? a : b;
}

float or_clear(float v) { return valid(v) ? v : CLEAR; }

// The least height at a place, `aside` from that pixel's centre, from which a ray clears the next steps.
float marched(ivec2 place, float aside, int steps) {
    float least = CLEAR;
    for (int k = 1; k <= steps; ++k) {
        float y = aside + drift * float(k), whole = floor(y);
        ivec2 q = place + ivec2(k, int(whole));
        float height = between(or_clear(at(as_pixel(q))), or_clear(at(as_pixel(q + ivec2(0, 1)))), y - whole);
        least = max(least, height - float(k) * rise);
    }
    return least;
}

// Beside which pixel a shared ray passes, so many gates further on.
int ahead(ivec2 gate, int gates) { return gate.y + int(floor(drifted(gate.x + gates)) - floor(drifted(gate.x))); }

// What the value of that entry means for the ray at its own gate.
float lowered(float value, ivec2 gate, int gates) {
    bool inside = uint(ahead(gate, gates)) < uint(sides.y) && 16 * (gate.x + gates) < sides.x;
    return inside ? max(or_clear(value) - float(16 * gates) * rise, CLEAR) : CLEAR;
}

// pass near: all
// cells near: 16, 16, 16
float near(ivec2 entry) {
    aim();
    ivec2 gate = as_gate(entry);
    return marched(gate * ivec2(16, 1), fract(drifted(gate.x)), 16);
}

// pass middle: all
// cells middle: 16, 16, 16
float middle(ivec2 entry) {
    aim();
    ivec2 gate = as_gate(entry);
    float least = CLEAR;
    for (int k = 0; k < 16; ++k) least = max(least, lowered(near_at(as_entry(gate.x + k, ahead(gate, k))), gate, k));
    return least;
}

// pass far: all
// cells far: 16, 16, 16
float far(ivec2 entry) {
    aim();
    ivec2 gate = as_gate(entry);
    float least = CLEAR;
    for (int k = 0; 16 * (gate.x + k) < sides.x; k += 16) {
        least = max(least, lowered(middle_at(as_entry(gate.x + k, ahead(gate, k))), gate, k));
    }
    return least;
}

float process(ivec2 p) {
    aim();
    ivec2 place = as_place(p);
    int gate = (place.x + 8 >> 4) + 1, steps = 16 * gate - place.x;
    float aside = drift * float(steps) - fract(drifted(gate)), whole = floor(aside), beyond[2];
    for (int k = 0; k < 2; ++k) {
        ivec2 passed = ivec2(gate, place.y + int(whole) + k);
        beyond[k] = lowered(far_at(as_entry(gate, passed.y)), passed, 0);
    }
    float least = max(marched(place, 0.0, steps), between(beyond[0], beyond[1], aside - whole) - float(steps) * rise);
    float centre = at(p);
    return valid(centre) ? float(centre >= least) : centre;
}
