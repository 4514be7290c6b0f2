// Makes colour out of three steps or inputs.
// Name them with `red=`, `green=` and `blue=`. The result lies on the grid of the step's own input.
// Reference: NumPy's stack.
// input: red
// input: green
// input: blue
// offset: keeps

vec3 process(ivec2 p) {
    return vec3(red_at(p), green_at(p), blue_at(p));
}
