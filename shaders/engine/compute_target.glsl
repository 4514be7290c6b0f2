// What a dispatch fills: a band of an image.

#if FS_FLAT
layout(FS_FORMAT, binding = 0) writeonly uniform image2D fs_target;
#define FS_TEXEL ivec2
#else
layout(FS_FORMAT, binding = 0) writeonly uniform image2DArray fs_target;
#define FS_TEXEL ivec3
#endif
uniform ivec3 fs_first; // the band's first pixel and plane
uniform ivec3 fs_start; // where that lies in the target
uniform ivec2 fs_band;  // its size
