"""OpenEXR's luminance/chroma images, which hold Y, RY = (R − Y) / Y and BY = (B − Y) / Y."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_REC_709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
# OpenEXR's filter for a pixel halfway between two chroma samples, from the nearest pair outwards.
_TAPS = (0.627123, -0.186077, 0.087929, -0.043159, 0.019597, -0.007540, 0.002128)


def to_rgb(
    y: NDArray[Any], ry: NDArray[Any], by: NDArray[Any], chromaticities: Sequence[float] | None
) -> list[NDArray[Any]]:
    """The three planes. Chroma may have fewer samples than luminance."""
    *primaries, white = [(u, v, 1 - u - v) for u, v in np.reshape(chromaticities or _REC_709, (4, 2))]
    matrix = np.transpose(primaries)
    of_red, of_green, of_blue = (matrix[1] * np.linalg.solve(matrix, white) / white[1]).tolist()
    y = y.astype(np.float32)
    with np.errstate(all="ignore"):
        red, blue = ((_enlarged(chroma.astype(np.float32), y.shape) + 1) * y for chroma in (ry, by))
        return [red, (y - of_red * red - of_blue * blue) / of_green, blue]


def _enlarged(chroma: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    for size in reversed(shape):
        chroma = chroma.T
        samples, factor = len(chroma), size // len(chroma)
        full = np.repeat(chroma, factor, axis=0)
        if factor == 2:
            reach = len(_TAPS)
            padded = np.pad(chroma, ((reach, reach), (0, 0)), "edge")
            full[1::2] = sum(
                tap * (padded[reach - n :][:samples] + padded[reach + 1 + n :][:samples])
                for n, tap in enumerate(_TAPS)
            ) / (2 * sum(_TAPS))
        chroma = full
    return chroma
