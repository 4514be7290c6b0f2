// Numbers the objects: groups of touching pixels above 0. The rest is 0, and holes stay.
// Objects count from 1 in the order of their first pixels, in each layer by itself, which must fit on the device whole.
// `intensities=LABEL` names what the object table measures, in place of the source.
// Reference: SciPy's ndimage.label.
// pass labels: label(at, connectivity, min_area)
uniform int connectivity = 1; // min=1 max=2 "1 joins pixels by their sides, and 2 also by their corners"
uniform int min_area = 1;     // min=0 slider=1,10000 log unit=px² "Objects of fewer pixels are left out"

float process(ivec2 p) { return labels_at(p); }
