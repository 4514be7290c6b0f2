// Lays the window's drawing, which has premultiplied alpha and its top row first, over the picture.

uniform sampler2DArray sheet;
uniform int height; // of the framebuffer

layout(location = 0) out vec4 fs_target;

void main() {
    fs_target = texelFetch(sheet, ivec3(gl_FragCoord.x, height - 1 - int(gl_FragCoord.y), 0), 0);
}
