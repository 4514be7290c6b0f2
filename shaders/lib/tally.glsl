// The count, the extremes and the sum of many values, less holes. The sum is as good as one in twice the precision.

// Knuth's two-sum: y collects what x rounds off.
void add(inout vec2 sum, float term) {
    precise float next = sum.x + term, part = next - sum.x, lost = (sum.x - (next - part)) + (term - part);
    sum = vec2(next, sum.y + lost);
}

struct Tally { float low, high, count; vec2 sum; };

Tally empty_tally() { return Tally(INFINITY, -INFINITY, 0.0, vec2(0.0)); }

// The sum takes v times `shrink`: a power of two that keeps it from overflowing.
void note(inout Tally tally, float v, float shrink) {
    tally.low = min(tally.low, valid(v) ? v : INFINITY);
    tally.high = max(tally.high, valid(v) ? v : -INFINITY);
    tally.count += float(valid(v));
    add(tally.sum, valid(v) ? shrink * v : 0.0);
}
