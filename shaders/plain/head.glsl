// Comes before a plain shader.

#if FS_COMPUTE
// A long dispatch is cut into slices. These stand in for the built-in variables, and count through them all.
uniform uvec3 fs_first_group, fs_NumWorkGroups;
#define fs_WorkGroupID (gl_WorkGroupID + fs_first_group)
#define fs_GlobalInvocationID (gl_GlobalInvocationID + fs_first_group * gl_WorkGroupSize)
#endif
