// Template: keeps the pixels of one image around a work group's block in shared memory, where a read costs a quarter.
// Without that, the same values come from the texture.

// A filler of NO_DATA leaves holes as they are.
float ${name}_filled(float v, float filler) { return valid(v) || missing(filler) ? v : filler; }

#ifdef FS_HOLDS

ivec2 ${name}_origin;

// Wide runs, one below the other, would meet in the same banks, so every fourth row lies one word further on.
int ${name}_row(int y) { return y * FS_PITCH + (FS_RUN.x > 1 ? y >> 2 : 0); }

void ${name}_hold(ivec2 low, int margin, float filler) {
    int index = int(gl_LocalInvocationIndex), plane = ${slot}_plane(fs_layer, channel);
    ivec2 first = fs_corner + low, size = FS_BLOCK + margin;
    ${name}_origin = fs_cell - low;
    // An invocation keeps to one column. It reads all its rows at once, so that their latencies overlap.
    int x = min(index & 63, size.x - 1), y = min((index >> 6) * FS_HELD_ROWS, FS_HELD_HEIGHT - FS_HELD_ROWS);
    if (FS_EDGE != 4 && all(greaterThanEqual(first, ivec2(0))) && all(lessThanEqual(first + size, ${slot}_bounds))) {
        ivec3 texel = fs_address(${slot}_place, first + ivec2(x, y), plane);
        float v[FS_HELD_ROWS];
#define FS_LOAD(k) v[k] = ${slot}_mapped(fs_fetch(${slot}_image, texel + ivec3(0, k, 0))).x;
#define FS_KEEP(k) fs_shared[${name}_row(y) + ${name}_row(k) + x] = ${name}_filled(v[k], filler);
        FS_EACH_HELD(FS_LOAD)
        barrier();
        FS_EACH_HELD(FS_KEEP)
#undef FS_LOAD
#undef FS_KEEP
    } else {
        barrier();
        for (y = index >> 6; y < size.y; y += FS_MEMBERS / 64) {
            fs_shared[${name}_row(y) + x] = ${name}_filled(${slot}_fetch(first + ivec2(x, y), fs_layer, channel).x, filler);
        }
    }
    barrier();
}

float[FS_AREA] ${name}_held(ivec2 offset) {
    ivec2 q = ${name}_origin + offset;
    float v[FS_AREA];
#define FS_READ(k) v[k] = fs_shared[${name}_row(q.y + k / FS_RUN.x) + q.x + k % FS_RUN.x];
    FS_EACH_PIXEL(FS_READ)
#undef FS_READ
    return v;
}

#else

float ${name}_filler;

void ${name}_hold(ivec2 low, int margin, float filler) { ${name}_filler = filler; }

float[FS_AREA] ${name}_held(ivec2 offset) {
    float v[FS_AREA] = ${name}_run(fs_p + offset);
#define FS_FILL(k) v[k] = ${name}_filled(v[k], ${name}_filler);
    FS_EACH_PIXEL(FS_FILL)
#undef FS_FILL
    return v;
}

#endif
