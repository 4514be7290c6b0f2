// Grey erosions and dilations by a square, one after the other. Declare `size` and `operations` (how many
// there are) before including this, and give the pass that calls morphed() the halo "reach, 0".
//
// A dilation is the erosion of the negated image. Up to 33 pixels, an erosion is one round: down the columns,
// which deals with the holes, and then along the rows. Above that it is two rounds, each of
// about √size taps each way: neighbours first, and then taps that lie one such window apart.
// edge: nearest
// repeat: operations * rounds

uniform int rounds; // = 1 if size <= 33 else 2
uniform int arm;    // = size // 2 if rounds == 1 else ceil((sqrt(size) - 1) / 2)
uniform int reach;  // = arm if rounds == 1 else size // 2 - arm
uniform int taps[]; // = [k for k in range(-arm, arm + 1)]

bool finishes() { return rounds == 1 || (iteration & 1) == 1; }

int spaced(int tap) { return rounds == 2 && finishes() ? clamp(tap * (2 * arm + 1), -reach, reach) : tap; }

bool dilates(int operation);

float turned(float v) { return (dilates(iteration >> (rounds - 1)) ? -1.0 : 1.0) * v; }

// pass columns: 0, reach
float columns(ivec2 p) {
    float least = INFINITY;
    for (int tap : taps) {
        float v = at(p + ivec2(0, spaced(tap)));
        least = min(least, present(v) ? turned(v) : INFINITY);
    }
    return least;
}

// Between two rounds a hole holds the extreme of its neighbours, which the second round needs.
float morphed(ivec2 p, float centre) {
    float least = INFINITY;
    for (int tap : taps) { least = min(least, columns_at(p + ivec2(spaced(tap), 0))); }
    return valid(centre) || !finishes() ? turned(least) : centre;
}
