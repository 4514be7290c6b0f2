// How a pixel lies on the ground. graph/ground.py describes the uniforms, and numbers the projections.

uniform vec4 fs_ground; // Ground.pixel_size, then Ground.stretch
uniform vec3 fs_northing;
uniform vec4 fs_map_axes;

// Lengths on the ground over those on the map, eastwards and northwards.
vec2 fs_stretch(int fs_kind, vec2 fs_at) {
    if (fs_kind == 0) return vec2(1.0);
    float fs_y = fs_northing.x + dot(fs_northing.yz, fs_at), fs_e2 = fs_ground.w;
    if (fs_kind == 1) return vec2(max(cos(fs_y), 1e-6) * fs_ground.z, 1.0);
    // In Mercator's projection fs_y is the isometric latitude. On a sphere its tanh is the sine of the
    // latitude, and its cosh the secant. On an ellipsoid, two rounds of iteration find the value that does so.
    fs_y = clamp(fs_y, -14.0, 14.0);
    float fs_sine = tanh(fs_y + fs_e2 * tanh(fs_y)), fs_square = fs_e2 * fs_sine * fs_sine;
    float fs_secant = cosh(fs_y + fs_e2 * fs_sine * (1.0 + fs_square / 3.0));
    return vec2(fs_ground.z * inversesqrt(1.0 - fs_square) / fs_secant);
}

// The picture's right and top on the ground, as (east, north), for a step of 1 on the map.
mat2 fs_stretched_axes(vec2 fs_by) { return mat2(fs_by * fs_map_axes.xy, fs_by * fs_map_axes.zw); }
