"""Stages with their own `main`: plain fragment and compute shaders, and their storage buffers."""
