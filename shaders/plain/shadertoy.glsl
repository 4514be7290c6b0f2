// Comes before a shader from Shadertoy. Its inputs are macros, so that they can also initialise its globals.

uniform vec2 fs_size;
uniform vec2 fs_seconds; // the time, and the frames in a second
uniform int fs_frame;
uniform sampler2D iChannel0;
#if FS_OTHER
uniform sampler2D iChannel1;
#endif
#define iChannel2 iChannel0
#define iChannel3 iChannel0

#define iResolution vec3(fs_size, 1.0)
#define iChannelResolution vec3[4](iResolution, iResolution, iResolution, iResolution)
#define iTime fs_seconds.x
#define iGlobalTime fs_seconds.x
#define iChannelTime float[4](iTime, iTime, iTime, iTime)
#define iDate vec4(0.0, 0.0, 0.0, iTime)
#define iFrame fs_frame
#define iFrameRate fs_seconds.y
#define iTimeDelta (1.0 / fs_seconds.y)
#define iMouse vec4(0.0)
#define iSampleRate 44100.0
#define HW_PERFORMANCE 0
