float lifted(float v) { return v + 0.5; }
