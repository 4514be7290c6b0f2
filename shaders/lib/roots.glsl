// A GPU's `sqrt` may miss by a float32 step, even at a whole number's square. One of Newton's steps rounds it
// correctly. Software GL needs none. For a finite x that is not negative.

float rounded_root(float x) {
    precise float root = sqrt(x), better = fma(fma(-root, root, x), 0.5 * inversesqrt(max(x, 1e-37)), root);
    return fs_branches ? better : root;
}
