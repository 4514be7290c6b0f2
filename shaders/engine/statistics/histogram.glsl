// Counts the values between BINS + 1 rising edges. BINS is a power of two.

#include "walk.glsl"

layout(std430, binding = 0) buffer Counts { uint counts[BINS]; };
uniform sampler2DArray edges;
shared float edge[BINS + 1];
shared uint bins[BINS];

void take(float v) {
    if (!valid(v) || v < edge[0] || v > edge[BINS]) return;
    int bin = 0;
    for (int reach = BINS / 2; reach > 0; reach /= 2) bin += v >= edge[bin + reach] ? reach : 0;
    atomicAdd(bins[bin], 1u);
}

void main() {
    int thread = int(gl_LocalInvocationIndex);
    for (int i = thread; i <= BINS; i += int(THREADS)) edge[i] = fs_entry(edges, i).x;
    for (int i = thread; i < BINS; i += int(THREADS)) bins[i] = 0u;
    barrier();
    walk(true);
    barrier();
    for (int i = thread; i < BINS; i += int(THREADS))
        if (bins[i] != 0u) atomicAdd(counts[i], bins[i]);
}
