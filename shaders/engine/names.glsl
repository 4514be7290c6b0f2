// The names that a stage finds around it, each with its meaning. This file is never compiled: the editor's
// completion, hints and colours come from it, as do the types that formulas and plain shaders go by.

float at(ivec2 q);           // The input at pixel q, NaN included
float at(ivec2 q, int k);    // The input at position k along the stack
float other(ivec2 q);        // The second input
float other(ivec2 q, int k); // The second input at position k along the stack
float original(ivec2 q);     // The stage's input, also in the later rounds of `repeat`
vec3 colour_at(ivec2 q);     // The input's red, green and blue
vec4 channels_at(ivec2 q);   // All the input's channels
ivec2 locate(ivec2 p);       // With `result grid`: the pixel in which the centre of p lies
ivec2 locate(ivec2 p, out vec2 fraction); // With `result grid`: the pixel whose centre comes before that of p

bool valid(float v);   // Whether v is finite
bool missing(float v); // Whether v is NaN
bool present(float v); // `valid` for a value that `at` returned. It costs nothing far from holes
float NO_DATA;         // NaN, which makes a hole
float INFINITY;

ivec2 image_size; // In pixels
vec2 pixel_size;  // On the ground at this pixel
int up;           // The step in rows that leads up the picture
int layer;        // The position along the stack
int layer_count;  // The length of the stack along its axis
float layer_step; // From one layer to the next
int channel;      // The channel that is being computed
int channels;     // How many the result has
int iteration;    // The round of `repeat`, from 0
int iterations;   // The number of rounds
int frame;        // Of the playback or the movie, from 0
float time;       // Of that frame, in seconds

float input_min;   // Of the finite values in this whole layer of the input
float input_max;   // Of the finite values in this whole layer of the input
float input_mean;  // Of the finite values in this whole layer of the input
float input_std;   // Of the finite values in this whole layer of the input
float input_count; // How many finite values this whole layer of the input has

float PI;
float hypot(float x, float y); // The length of (x, y), without overflow
vec3 colormap(float t);        // The display's colormap, from its low end at 0 to its high end at 1
T debug(T value);              // Shows a number or a vector as the picture. The result stays as it is
