// Keeps some layers of the stack, with their coordinates and names.
// Layers count from 0, and the last is included. A range that reaches beyond the axis ends with it.
// Reference: NumPy's slicing.
// result layers: first, last, step
// offset: keeps
uniform int first = 0; // min=0 unit=position "The first layer that is kept"
uniform int last = -1; // min=-1 unit=position "The last layer that may be kept. −1 is the end of the axis"
uniform int step = 1;  // min=1 slider=1,20 "Keeps one layer in this many"

float process(ivec2 p) {
    return at(p);
}
