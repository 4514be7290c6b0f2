// Linear blend skinning. A bone is three entries of the table: the rows of its matrix.
uniform sampler2DArray bones;

vec3 skinned(vec3 position, uvec4 joints, vec4 weights) {
    vec3 posed = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        int row = 3 * int(joints[i]);
        mat3x4 bone = mat3x4(fs_entry(bones, row), fs_entry(bones, row + 1), fs_entry(bones, row + 2));
        posed += weights[i] * (vec4(position, 1.0) * bone);
    }
    return posed;
}
