// Lays the picture of a surface over the window's background, enlarging one that is a preview.

uniform sampler2DArray picture;
uniform ivec2 last; // its last column and row
uniform vec2 scale; // its pixels for each of the framebuffer's
uniform int height; // of the framebuffer

layout(location = 0) out vec4 fs_target;

vec4 premultiplied(ivec2 q) {
    vec4 pixel = texelFetch(picture, ivec3(clamp(q, ivec2(0), last), 0), 0);
    return vec4(pixel.rgb * pixel.a, pixel.a);
}

void main() {
    vec2 place = vec2(gl_FragCoord.x, float(height) - gl_FragCoord.y) * scale - 0.5, t = fract(place);
    ivec2 q = ivec2(floor(place));
    fs_target = mix(mix(premultiplied(q), premultiplied(q + ivec2(1, 0)), t.x),
                    mix(premultiplied(q + ivec2(0, 1)), premultiplied(q + 1), t.x), t.y);
}
