// Gives each pixel its value from what run_fragment.glsl drew.

uniform sampler2DArray runs;
uniform ivec2 first; // the band's first pixel

vec4 fs_main(ivec2 p, int plane) {
    const uvec2 size = uvec2(FS_RUN_WIDTH, FS_RUN_HEIGHT);
    uvec2 within = uvec2(p) % size;
    uint i = (within.y * size.x + within.x) * uint(FS_PARTS);
    vec4 four = fs_fetch(runs, ivec3(uvec2(p) / size - uvec2(first) / size, i / 4u));
    four.xy = (i & 2u) != 0u ? four.zw : four.xy;
    four.x = (i & 1u) != 0u ? four.y : four.x;
    return four;
}
