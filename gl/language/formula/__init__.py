"""The text of a `// formula` parameter, which is GLSL or NumPy or a mix of both, and its way into GLSL."""
