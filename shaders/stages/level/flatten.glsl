// Levels the image: subtracts the plane or polynomial that fits it best.
// Each layer and channel has its own fit, and must fit on the device whole. Pixels where the mask is not 0 are left
// out of the fit, and are levelled like the rest.
// Reference: numpy.linalg.lstsq, in float64.
// optional input: mask
// offset: removes
// offset mask: true
uniform int order = 1; // min=0 max=4 "The polynomial's total degree: 0 is the mean, 1 a plane, 2 a bowl or a saddle"

// pass background:
float background(ivec2 p) { return !missing(mask_at(p)) && mask_at(p) != 0.0 ? NO_DATA : at(p); }

// pass surface: fit(background, order)

float process(ivec2 p) {
    vec2 fitted = surface_at(p);
    precise float rest = (at(p) - fitted.x) - fitted.y;
    return !valid(at(p)) ? at(p) : valid(fitted.x) ? rest : NO_DATA;
}
