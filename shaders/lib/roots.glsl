// A GPU's `sqrt` may miss by a float32 step, which one of Newton's steps makes up for. Software GL needs none.
// For a finite x that is not negative.

float rounded_root(float x) {
    precise float root = sqrt(x), better = fma(fma(-root, root, x), 0.5 * inversesqrt(max(x, 1e-37)), root);
    return fs_branches ? better : root;
}
