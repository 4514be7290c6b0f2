// Template: reads a rectangle of the run's shape from one image, row by row.
$type[FS_AREA] $name(ivec2 p) {
    $type v[FS_AREA];
    int plane = ${slot}_plane(fs_layer, channel);
#if FS_BRANCHES && FS_EDGE != 4
    if (min(min(p.x, p.y), min(${slot}_bounds.x - FS_RUN_WIDTH - p.x, ${slot}_bounds.y - FS_RUN_HEIGHT - p.y)) >= 0) {
        ivec3 first = fs_address(${slot}_place, p, plane);
#if $gathers && FS_RUN_WIDTH % 2 == 0 && FS_RUN_HEIGHT % 2 == 0
        // A gather brings 2×2 texels for the price of one.
        vec2 texel = 1.0 / vec2(textureSize(${slot}_image, 0).xy), corner = vec2(first.xy + 1) * texel;
#define FS_READ(k) { const ivec2 d = 2 * ivec2(k % (FS_RUN_WIDTH / 2), k / (FS_RUN_WIDTH / 2)); \
    vec4 quad = textureGather(${slot}_image, vec3(corner + vec2(d) * texel, first.z)); const int i = d.y * FS_RUN_WIDTH + d.x; \
    v[i] = ${slot}_mapped(quad.wwww).x; v[i + 1] = ${slot}_mapped(quad.zzzz).x; \
    v[i + FS_RUN_WIDTH] = ${slot}_mapped(quad.xxxx).x; v[i + FS_RUN_WIDTH + 1] = ${slot}_mapped(quad.yyyy).x; }
        FS_EACH_QUAD(FS_READ)
#else
#define FS_READ(k) v[k] = $type(${slot}_mapped(fs_fetch(${slot}_image, first + ivec3(k % FS_RUN_WIDTH, k / FS_RUN_WIDTH, 0))));
        FS_EACH_PIXEL(FS_READ)
#endif
#undef FS_READ
    } else
#endif
    {
        int x[FS_RUN_WIDTH], y[FS_RUN_HEIGHT];
        int across = fs_phase(p.x, ${slot}_bounds.x), down = fs_phase(p.y, ${slot}_bounds.y);
#define FS_COLUMN(k) x[k] = fs_step(across, ${slot}_bounds.x);
#define FS_ROW(k) y[k] = fs_step(down, ${slot}_bounds.y);
        FS_EACH_COLUMN(FS_COLUMN)
        FS_EACH_ROW(FS_ROW)
#undef FS_COLUMN
#undef FS_ROW
#define FS_READ(k) v[k] = $type(${slot}_mapped(fs_texel(${slot}_image, ${slot}_place, ${slot}_stored(ivec2(x[k % FS_RUN_WIDTH], y[k / FS_RUN_WIDTH])), plane))); \
    v[k] = ${slot}_lacks(p + ivec2(k % FS_RUN_WIDTH, k / FS_RUN_WIDTH)) ? $type(NO_DATA) : v[k];
        FS_EACH_PIXEL(FS_READ)
#undef FS_READ
    }
    return v;
}
