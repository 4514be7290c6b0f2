#include "items.glsl"

layout(std430, binding = 0) writeonly buffer Words { uvec4 words[]; };

void main() {
    if (item() < slice.y) words[item()] = uvec4(0u);
}
