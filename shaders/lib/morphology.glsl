// Grey erosions and dilations by a square, one after the other. Declare `size` and `operations` (how many
// there are) before including this, and have process() call morphed().
//
// A dilation is the erosion of the negated image. Up to 33 pixels, an erosion is one round: along the rows,
// which deals with the holes, and then down the columns. Above that it is two rounds, each of
// about √size taps each way: neighbours first, and then taps that lie one such window apart.
// halo: 0, reach
// edge: nearest
// repeat: operations * rounds

uniform int rounds; // = 1 if size <= 33 else 2
uniform int arm;    // = size // 2 if rounds == 1 else ceil((sqrt(size) - 1) / 2)
uniform int reach;  // = arm if rounds == 1 else size // 2 - arm
uniform int taps[]; // = [k for k in range(-arm, arm + 1)]

#include <either.glsl>

bool finishes() { return rounds == 1 || (iteration & 1) == 1; }

int spaced(int tap) { return rounds == 2 && finishes() ? clamp(tap * (2 * arm + 1), -reach, reach) : tap; }

bool dilates(int operation);

float turned(float v) { return either(dilates(iteration >> (rounds - 1)), -1.0, 1.0) * v; }

// pass rows: reach, 0
float rows(ivec2 p) {
    float least = INFINITY;
    for (int tap : taps) {
        float v = at(p + ivec2(spaced(tap), 0));
        least = min(least, either(present(v), turned(v), INFINITY));
    }
    return least;
}

// Between two rounds a hole holds the extreme of its neighbours, which the second round needs.
float morphed(ivec2 p, float centre) {
    float least = INFINITY;
    for (int tap : taps) { least = min(least, rows_at(p + ivec2(0, spaced(tap)))); }
    return either(!finishes() || valid(centre), turned(least), centre);
}
