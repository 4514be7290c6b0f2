// Follows a shader from Shadertoy, where alpha does not count.

layout(location = 0) out vec3 fs_result;

void main() {
    vec4 fs_colour = vec4(0.0, 0.0, 0.0, 1.0);
    mainImage(fs_colour, gl_FragCoord.xy);
    fs_result = fs_colour.rgb;
}
