// Comes before a plain shader that uses pixel_size, and after engine/ground.glsl.

uniform int fs_projection;
vec2 pixel_size;

vec2 fs_pixel_size_at(vec2 fs_pixel) {
    mat2 fs_axes = fs_stretched_axes(fs_stretch(fs_projection, fs_pixel));
    return fs_projection == 0 ? fs_ground.xy : fs_ground.xy * vec2(length(fs_axes[0]), length(fs_axes[1]));
}
