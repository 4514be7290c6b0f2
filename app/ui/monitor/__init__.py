"""The performance monitor: a chip over the picture, and the panel that it opens."""
