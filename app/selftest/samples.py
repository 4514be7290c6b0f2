"""What the cases run on. Only exactly rounded arithmetic makes it, so it has the same bits everywhere."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Mesh

_HILL = 12  # pixels between a hill's random heights


def _noise(seed: int, *shape: int) -> NDArray[np.float64]:
    """From −1 to 1. NumPy promises that a seed's raw bits never change, unlike its distributions."""
    bits = np.random.PCG64(seed).random_raw(math.prod(shape)) >> np.uint64(40)
    return (bits / 2.0**23 - 1).reshape(shape)


def _hills(*shape: int) -> NDArray[np.float64]:
    """Rough hills on a ramp, of both signs."""
    values = 12 * _noise(1, *shape[:-2], *(side // _HILL + 2 for side in shape[-2:]))
    for side in shape[:-3:-1]:
        cell, t = np.arange(side) // _HILL, np.arange(side) % _HILL / _HILL
        low, high = values[..., cell], values[..., cell + 1]
        values = (low + (high - low) * (t * t * (3 - 2 * t))).swapaxes(-1, -2)
    ramp = np.add.outer(*(np.arange(side) * (12 / side) - 6 for side in shape[-2:]))
    return np.round((values + ramp + 0.5 * _noise(2, *shape)) * 2**16) / 2**16


def _with_holes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The upper rows have none, because kernels take short cuts where there are none."""
    rows, columns = values.shape[-2:]
    luck = _noise(3, *values.shape)
    spoilt = np.select([luck < -0.94, luck > 0.994, luck > 0.988], [np.nan, np.inf, -np.inf], values)
    spoilt[..., rows * 4 // 5 : rows * 9 // 10, : columns // 5] = np.nan
    return np.where(np.arange(rows)[:, None] < rows * 7 // 10, values, spoilt)


def discs(height: int, width: int) -> NDArray[np.float64]:
    """1 on -1: as many pairs of touching discs as fit. Each neck lies between two columns."""
    y, x = np.ogrid[:height, :width]
    inside = np.hypot(y % 25 - 12, np.abs(x % 44 - 21.5) - 8.5) < 10.2
    return np.where(inside & (y < height // 25 * 25) & (x < width // 44 * 44), 1.0, -1.0)


@functools.cache
def raster(name: str) -> NDArray[Any]:
    """An image is large enough for some work groups to lie clear of its edges."""
    image = _with_holes(_hills(200, 131))
    if name == "fine detail":  # more digits than float32 has
        return 1e9 + image / 16
    return {
        "image": image,
        "second": image[::-1, ::-1],
        "levels": np.round(image * 5),
        "discs": discs(*image.shape),
        "colour": np.dstack([image, image[::-1], -image]),
        "mask": image > 5,
        "kernel": _noise(7, 4, 5) + 1,
        "drifting": np.stack([image[k : k + 60, 9 - 2 * k : 99 - 2 * k] for k in range(3)]),
        "stack": _with_holes(_hills(11, 29, 53)),
    }[name].astype(np.float32)


@functools.cache
def mesh() -> Mesh:
    """Triangles of all sizes that pass through each other, with a value at each corner."""
    count = 60
    sizes = np.arange(1, count + 1)[:, None, None] / count
    corners = _noise(4, count, 1, 3) + (0.03 + 1.5 * sizes * sizes * sizes) * _noise(5, count, 3, 3)
    faces = np.arange(3 * count).reshape(-1, 3)
    return Mesh.of(corners.reshape(-1, 3), faces, {"stress": _noise(6, 3 * count)})
