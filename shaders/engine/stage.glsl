// What a stage finds around it. docs/writing-a-stage.md lists the names without a prefix.

const int channels = FS_CHANNELS;
uniform ivec2 image_size;
const int up = FS_UP;
uniform int layer_count;
uniform float layer_step;
uniform int iteration, iterations;
vec2 pixel_size;
int layer, channel;

const int fs_right = FS_RIGHT; // the step in columns that leads to the picture's right
const bool fs_turned = bool(FS_TURNED);
const bool fs_square = bool(FS_SQUARE); // all pixels are the same square on the ground
// Between lengths on the ground along the picture's right and top, and along grid east and grid north.
mat2 fs_to_map = mat2(1.0), fs_to_picture = mat2(1.0);

uniform ivec2 fs_stack; // Extent.stride, and the result's length along the axis
uniform sampler2DArray fs_statistics; // two entries a layer
uniform int fs_first_layer;           // of those entries
ivec2 fs_p;
int fs_layer;   // counted through all the axes of the result
int fs_channel; // the one being stored
vec4 fs_value;  // by channel: what the last of the fused stages gave

#define input_min fs_entry(fs_statistics, 2 * (fs_layer - fs_first_layer)).x
#define input_max fs_entry(fs_statistics, 2 * (fs_layer - fs_first_layer)).y
#define input_mean fs_entry(fs_statistics, 2 * (fs_layer - fs_first_layer)).z
#define input_std fs_entry(fs_statistics, 2 * (fs_layer - fs_first_layer)).w
#define input_count fs_entry(fs_statistics, 2 * (fs_layer - fs_first_layer) + 1).x

#if FS_LOOPS && defined(FS_SAMPLES)
// llvmpipe silently ends every loop once an invocation has made 65,535 rounds. One more loop finds that out.
vec4 FS_CHECKED(vec4 value) {
    int doubled = 1;
    for (int i = 0; i < 2 + min(iterations, 1); ++i) doubled *= 2;
    return doubled == 8 ? value : vec4(uintBitsToFloat(0x7fc0deadu));
}
#else
#define FS_CHECKED(value) value
#endif

// False on software GL, which runs both sides of every branch, so that a short cut only adds work.
const bool fs_branches = bool(FS_BRANCHES);

bool present(float v) { return valid(v); } // each stage has its own, which may know better

void fs_measure(ivec2 p) {
    pixel_size = FS_PIXEL_SIZE;
#if FS_TURNED
    mat2 axes = fs_stretched_axes(fs_stretch(FS_PROJECTION, vec2(p)));
    pixel_size *= vec2(length(axes[0]), length(axes[1]));
    fs_to_map = mat2(normalize(axes[0]), normalize(axes[1]));
    fs_to_picture = inverse(fs_to_map);
#elif FS_PROJECTION
    pixel_size *= fs_stretch(FS_PROJECTION, vec2(p));
#endif
}

void fs_begin(ivec2 p, int plane) {
    fs_p = p;
    fs_layer = plane / FS_CHANNELS;
    channel = fs_channel = plane % FS_CHANNELS;
    layer = fs_layer / fs_stack.x % fs_stack.y;
    fs_measure(p);
}

float fs_pick(vec4 v, int c) { return FS_CHANNELS == 1 || c == 0 ? v.x : c == 1 ? v.y : c == 2 ? v.z : v.w; }
vec4 fs_widen(float v) { return vec4(v); }
vec4 fs_widen(vec2 v) { return v.xyxy; }
vec4 fs_widen(vec3 v) { return v.xyzx; }
vec4 fs_widen(vec4 v) { return v; }

#define FS_THIS_CHANNEL(call) fs_value = vec4(call);
#define FS_EACH_CHANNEL(call) { vec4 next; for (channel = 0; channel < FS_CHANNELS; ++channel) next[channel] = call; fs_value = next; channel = fs_channel; }

#include "edges.glsl"

// The same for i, i + 1, … with one division in all: fs_step gives each in turn, from the phase of the first.
int fs_period(int n) { return FS_EDGE == 4 ? n : max(1, 2 * (n - FS_EDGE)); }
const bool fs_clamps = FS_EDGE == 2 || FS_EDGE == 3;

int fs_phase(int i, int n) {
    int rest = int(uint(max(i, -1 - i)) % uint(fs_period(n)));
    return fs_clamps ? i : i < 0 ? fs_period(n) - 1 - rest : rest;
}

int fs_step(inout int phase, int n) {
    int i = FS_EDGE >= 2 ? clamp(phase, 0, n - 1) : min(phase, fs_period(n) + FS_EDGE - 1 - phase);
    phase = (phase + 1) & (fs_clamps ? -1 : (phase + 1 - fs_period(n)) >> 31);
    return i;
}

// The layer of an input that lies at position k along the axis, and otherwise where this one does.
int fs_along(int k, int edge) {
    k = fs_inside(k, layer_count, edge, true);
    return (fs_layer / (fs_stack.x * fs_stack.y) * layer_count + k) * fs_stack.x + fs_layer % fs_stack.x;
}

vec4 fs_previous_fetch(ivec2 p, int l, int c) { return vec4(fs_pick(fs_value, c)); }
vec4 fs_previous_along(ivec2 p, int k) { return vec4(NO_DATA); }

// An optional input that is not wired.
vec4 fs_absent_fetch(ivec2 p, int l, int c) { return vec4(NO_DATA); }
vec4 fs_absent_along(ivec2 p, int k) { return vec4(NO_DATA); }
