// The minimum and maximum of each 16×16 tile.
// The picture shows one of them, or their difference. The buffer `tiles` has both, row by row.
#version 430 core

#define SIDE 16
layout(local_size_x = SIDE, local_size_y = SIDE) in;

layout(r32f) readonly uniform image2D source;
layout(r32f) writeonly uniform image2D result;

struct Extremes {
    float low;
    float high;
};

buffer Tiles {
    Extremes tiles[]; // length: ceil(width / 16) * ceil(height / 16)
};

uniform int show = 2; // choices=minimum,maximum,range

shared vec2 found[SIDE * SIDE];

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    uint own = gl_LocalInvocationIndex;
    // Every invocation must reach the barriers, so those beyond the image take part as holes.
    bool inside = all(lessThan(p, imageSize(source)));
    float v = inside ? imageLoad(source, p).r : NO_DATA;
    found[own] = valid(v) ? vec2(v) : vec2(INFINITY, -INFINITY);
    barrier();
    for (uint apart = SIDE * SIDE / 2; apart > 0u; apart /= 2u) {
        if (own < apart) {
            vec2 a = found[own], b = found[own + apart];
            found[own] = vec2(min(a.x, b.x), max(a.y, b.y));
        }
        barrier();
    }
    vec2 ends = valid(found[0].x) ? found[0] : vec2(NO_DATA);
    if (own == 0u) tiles[gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x] = Extremes(ends.x, ends.y);
    float shown = show == show_minimum ? ends.x : show == show_maximum ? ends.y : ends.y - ends.x;
    if (inside) imageStore(result, p, vec4(valid(v) ? shown : v));
}
