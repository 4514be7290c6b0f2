// Brings i into 0..n-1. The edge modes are numbered as in stage.EDGES. One reflection needs no division.
int fs_inside(int i, int n, int edge, bool far) {
    if (edge == 4) return i < 0 ? n - 1 - (far ? (-1 - i) % n : -1 - i) : far ? i % n : i < n ? i : i - n;
    int period = max(1, 2 * (n - edge)), folded = max(i, edge - 1 - i);
    folded = far ? folded % period : folded;
    return edge >= 2 ? clamp(i, 0, n - 1) : min(folded, period + edge - 1 - folded);
}
