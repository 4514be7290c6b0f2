// Removes the steps between a scan's lines: subtracts each row's median.
// Pixels where the mask is not 0 are left out of the median, unless that leaves nothing of their row.
// Reference: numpy.nanmedian.
// optional input: mask
// offset: removes
// offset mask: true

// pass background:
float background(ivec2 p) { return !missing(mask_at(p)) && mask_at(p) != 0.0 ? NO_DATA : at(p); }

// pass of_background: row_median(background)
// pass of_all: row_median(at)

// Of the two middle values, whose mean float32 may not hold.
float less(float v, vec2 middle) {
    precise float rest = (0.5 * v - 0.5 * middle.x) + (0.5 * v - 0.5 * middle.y);
    return valid(v) ? rest : v;
}

// pass masked:
// replace process: masked if mask
float masked(ivec2 p) { return less(at(p), valid(of_background_at(p).x) ? of_background_at(p) : of_all_at(p)); }

float process(ivec2 p) { return less(at(p), of_all_at(p)); }
