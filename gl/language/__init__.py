"""Reads stage files. Nothing here needs an OpenGL context."""
