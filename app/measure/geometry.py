"""A region's area and centroid."""

from typing import NamedTuple

import numpy as np

from floatscope.gl import Grid

from ..data.coordinates import pixel_sides
from .shapes import Shape

_GAUSS = 12**-0.5  # the points of Gauss's two-point rule, from a pixel's centre


class Geometry(NamedTuple):
    """Of all its pixels, whatever their values."""

    area: float
    unit: str  # of length: the area is in its square
    centroid: tuple[float, float]  # (column, row): the mean of the pixels' centres


def geometry(shape: Shape, grid: Grid) -> Geometry:
    count, area, moments, unit = 0, 0.0, [0, 0], ""
    for tile in shape.tiles():
        inside = shape.inside(tile)
        columns, rows = np.arange(tile.left, tile.right), np.arange(tile.top, tile.bottom)
        by_column, by_row = inside.sum(axis=0), inside.sum(axis=1)
        each = np.zeros(())
        for offset in (-_GAUSS, _GAUSS):  # in degrees, the scale changes within a coarse pixel
            (a, b, d, e), unit = pixel_sides(grid, columns, rows[:, None] + offset)
            each = each + np.abs(a * e - b * d) / 2
        area += float((each * inside).sum() if np.ndim(each) else each * by_row.sum())
        count += int(by_row.sum())
        moments = [moments[0] + int(by_column @ columns), moments[1] + int(by_row @ rows)]
    return Geometry(area, unit, (moments[0] / count, moments[1] / count))
