"""The formats of textures."""

from typing import Any, NamedTuple

import numpy as np

from floatscope.gl import native


class Format(NamedTuple):
    glsl: str
    internal: int
    layout: int
    element: int
    dtype: np.dtype[Any]
    components: int

    @property
    def bytes(self) -> int:
        return self.dtype.itemsize * self.components


R32F = Format("r32f", native.R32F, native.RED, native.FLOAT, np.dtype("f4"), 1)
RG32F = Format("rg32f", native.RG32F, native.RG, native.FLOAT, np.dtype("f4"), 2)
RGBA32F = Format("rgba32f", native.RGBA32F, native.RGBA, native.FLOAT, np.dtype("f4"), 4)
RGBA8 = Format("rgba8", native.RGBA8, native.RGBA, native.UNSIGNED_BYTE, np.dtype("u1"), 4)
RGBA16 = Format("rgba16", native.RGBA16, native.RGBA, native.UNSIGNED_SHORT, np.dtype("u2"), 4)
FLOATS = {1: R32F, 2: RG32F, 3: RGBA32F, 4: RGBA32F}  # by the components that a value needs
