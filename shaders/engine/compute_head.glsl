// The terms are those of device/work_groups.py.

layout(local_size_x = FS_WIDTH, local_size_y = FS_DEPTH) in;
const ivec2 FS_GROUP = ivec2(FS_WIDTH, FS_DEPTH), FS_BLOCK = ivec2(FS_WIDTH, FS_HEIGHT);
