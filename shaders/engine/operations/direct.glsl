// Convolves a run of 8 pixels down a column. Each value that is read feeds all their sums.
// The sums are of differences from the run's value nearest to 0, so a large mean costs no digits.

#include "kernel.glsl"

vec4[8] fs_run(ivec2 p, int plane) {
    float centre[8], sum[8], lost[8], taps[8], pivot = 3.4e38;
#define BEGIN(k) centre[k] = operand(ivec2(p.x, min(p.y + k, bounds.y - 1)), plane).x; sum[k] = lost[k] = taps[k] = 0.0; \
    pivot = valid(centre[k]) && abs(centre[k]) < abs(pivot) ? centre[k] : pivot;
    FS_EACH_PIXEL(BEGIN)
    int rows = kernel.y + 7, last_row = bounds.y - 1 - lead.y + kernel.y - 1;
    for (int z = 0; z < kernel.z; ++z) {
        int layer = plane_beside(plane, z - lead.z);
        for (int x = 0; x < kernel.x; ++x) {
            int column = inside(p.x - lead.x + x, bounds.x);
            for (int y = 0; y < rows; ++y) {
                float v = value_at(ivec3(column, inside(min(p.y - lead.y + y, last_row), bounds.y), layer));
                float tap = weight_at(ivec3(x, min(y, kernel.y - 1), z)), hole = valid(v) ? 0.0 : 1.0;
                precise float rise = valid(v) ? v - pivot : 0.0;
#define TAKE(k) taps[7 - k] = k < 7 ? taps[max(6 - k, 0)] : y < kernel.y ? tap : 0.0; \
    sum[7 - k] = fma(taps[7 - k], rise, sum[7 - k]); lost[7 - k] = fma(taps[7 - k], hole, lost[7 - k]);
                FS_EACH_PIXEL(TAKE)
            }
        }
    }
    vec4 values[8];
#define END(k) values[k] = vec4(convolved(centre[k], pivot, sum[k], lost[k]));
    FS_EACH_PIXEL(END)
    return values;
}
