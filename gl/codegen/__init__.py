"""The kernels that run `process()` stages: their GLSL, and the choice among their variants."""
