"""A region's mean in each layer, and in rings about its centre. Only finite values count."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Affine, Floats, Grid, Region

from ..data.coordinates import pixel_sides
from .shapes import Pixels, Read

Doubles = NDArray[np.float64]
ReadLayers = Callable[[Region, range], Floats]  # true values, as (layer, row, column, channel)
_PIXELS_A_READ, _LAYERS_A_READ = 2**20, 64


def layer_means(read: ReadLayers, pixels: Pixels, layers: range) -> Doubles:
    """(layer, channel). `read` is asked only for layers that follow one another."""
    sums, counts = np.zeros(()), np.zeros(())
    for tile in pixels.tiles():
        inside = pixels.inside(tile)[..., None]
        run = min(max(1, _PIXELS_A_READ // tile.area), _LAYERS_A_READ) if layers.step == 1 else 1
        totals = []
        for first in layers[::run]:
            values = read(tile, range(first, min(first + run, layers[-1] + 1)))
            counted = np.isfinite(values) & inside
            with np.errstate(over="ignore", invalid="ignore"):
                totals.append((values.sum((1, 2), np.float64, where=counted), counted.sum((1, 2))))
        own_sums, own_counts = map(np.concatenate, zip(*totals, strict=True))
        with np.errstate(over="ignore", invalid="ignore"):
            sums, counts = sums + own_sums, counts + own_counts
    return _means(sums, counts)


class Rings(NamedTuple):
    """Ring n has the pixels whose centres lie nearest to n widths from the centre, in real distance."""

    offset: Affine  # from a place among the pixels' corners to its offset from the centre, in widths
    number: int

    @classmethod
    def over(cls, box: Region, centre: tuple[float, float], grid: Grid, width: float) -> "Rings":
        """On a map in degrees, distances are by the scale at the centre."""
        a, b, d, e = (float(side) / width for side in pixel_sides(grid, *centre)[0])
        offset = Affine(a, b, 0, d, e, 0).after(Affine.shift(-centre[0] - 0.5, -centre[1] - 0.5))
        return cls(offset, math.ceil(max(math.hypot(*offset(x, y)) for x in box[::2] for y in box[1::2])) + 1)

    def seen_from(self, to_own: Affine) -> "Rings":
        """The same rings, for a raster whose pixels `to_own` takes to this one's."""
        return self._replace(offset=self.offset.after(to_own))


def ring_width(grid: Grid, centre: tuple[float, float]) -> tuple[float, str]:
    """A pixel's longer side, and its unit."""
    (a, b, d, e), unit = pixel_sides(grid, *centre)
    return max(math.hypot(a, d), math.hypot(b, e)), unit


def ring_means(read: Read, pixels: Pixels, rings: Rings) -> Doubles:
    """(ring, channel). NaN for a ring with none of the pixels."""
    sums, counts = np.zeros(()), np.zeros(())
    for tile in pixels.tiles():
        inside = pixels.inside(tile)
        rows, columns = np.nonzero(inside)
        distances = np.hypot(*rings.offset(columns + tile.left + 0.5, rows + tile.top + 0.5))
        ring = np.floor(distances + (0.5 + 1e-9)).astype(int)  # a tie goes outwards, whatever the rounding
        values = read(tile)[inside].T
        finite = np.isfinite(values)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = sums + [np.bincount(ring, one, rings.number) for one in np.where(finite, values, 0)]
        counts = counts + [np.bincount(ring, one, rings.number) for one in finite]
    return _means(sums, counts).T


def _means(sums: Doubles, counts: Doubles) -> Doubles:
    return np.asarray(np.where(counts > 0, sums / np.maximum(counts, 1), np.nan))
