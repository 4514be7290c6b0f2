// Beside a step's result, marks its NaN and infinities at pixels whose inputs are valid. `other` is the result
// for inputs whose holes are filled: what is valid there has only spread from a hole.
// channels: result, made_nan, made_infinite, from_hole
$ports

vec4 process(ivec2 p) {
    bool given = true, made = false, hole = false, infinite = false;
    float first = at(p);
    for (channel = 0; channel < $channels; ++channel) {
        given = given && $given;
        hole = hole || missing(at(p));
        infinite = infinite || !(valid(at(p)) || missing(at(p)));
        made = made || !(valid(at(p)) || valid(other(p)));
    }
    vec3 marks = vec3(made && hole, made && infinite, !made && (hole || infinite));
    return vec4(first, given ? marks : vec3(hole ? NO_DATA : 0.0));
}
