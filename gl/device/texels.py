"""The formats of textures."""

from typing import Any, NamedTuple

import numpy as np

from . import bindings


class TexelFormat(NamedTuple):
    glsl: str
    internal: int
    layout: int
    element: int
    dtype: np.dtype[Any]
    components: int

    @property
    def bytes(self) -> int:
        return self.dtype.itemsize * self.components


R32F = TexelFormat("r32f", bindings.R32F, bindings.RED, bindings.FLOAT, np.dtype("f4"), 1)
RG32F = TexelFormat("rg32f", bindings.RG32F, bindings.RG, bindings.FLOAT, np.dtype("f4"), 2)
RGBA32F = TexelFormat("rgba32f", bindings.RGBA32F, bindings.RGBA, bindings.FLOAT, np.dtype("f4"), 4)
RGBA8 = TexelFormat("rgba8", bindings.RGBA8, bindings.RGBA, bindings.UNSIGNED_BYTE, np.dtype("u1"), 4)
RGBA16 = TexelFormat("rgba16", bindings.RGBA16, bindings.RGBA, bindings.UNSIGNED_SHORT, np.dtype("u2"), 4)
FLOATS = {1: R32F, 2: RG32F, 3: RGBA32F, 4: RGBA32F}  # by the components that a value needs
DEPTH32F = TexelFormat(
    "", bindings.DEPTH_COMPONENT32F, bindings.DEPTH_COMPONENT, bindings.FLOAT, np.dtype("f4"), 1
)
