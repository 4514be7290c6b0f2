layout(local_size_x = FS_GROUP_X, local_size_y = FS_GROUP_Y) in;
const ivec2 FS_BLOCK = ivec2(FS_GROUP_X, FS_GROUP_Y * FS_ROWS); // the pixels of one work group
ivec2 fs_cell; // where among those lies the pixel that is being computed
