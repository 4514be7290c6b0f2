// The triangles of one batch.
layout(std430, binding = 4) readonly buffer Faces { uint faces[]; };
layout(std430, binding = 5) readonly buffer Corners { ivec4 corners[]; };

uniform ivec2 batch; // the number of its first triangle in the mesh, and how many it has

uvec3 face(int i) { return uvec3(faces[3 * i], faces[3 * i + 1], faces[3 * i + 2]); }
