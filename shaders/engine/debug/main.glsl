// Template: runs a plain shader, and makes what that has recorded its result.
#undef imageStore
void main() {
    fs_debug_begin(1);
    fs_debug_main();
    $store;
}
