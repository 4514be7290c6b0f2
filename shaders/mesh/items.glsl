// A pass over a list, one invocation an item. The host cuts long lists into slices.
layout(local_size_x = GROUP) in;

uniform ivec2 slice; // its first item, and the one after its last

int item() { return slice.x + int(gl_GlobalInvocationID.x); }
