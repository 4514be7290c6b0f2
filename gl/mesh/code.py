"""The rasterisers' GLSL."""

import functools

from floatscope import shaders

from ..device.programs import Code
from ..language import text


@functools.cache
def mesh_code(name: str) -> Code:
    """One of shaders/mesh/, with its includes."""
    path = shaders.ROOT / "mesh" / f"{name}.glsl"
    return text.flatten(text.read(path), f"mesh/{path.name}", path)
