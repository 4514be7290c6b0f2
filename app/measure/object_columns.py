"""From the sums over objects' pixels to the columns of their table. docs/objects.md defines them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Descriptor, Intensities, Shapes

from ..data import coordinates

Columns = dict[str, NDArray[Any]]


def of_place(shapes: Shapes, header: Descriptor, world: coordinates.System | None) -> Columns:
    """The first ones."""
    column, row = shapes.moments[:2] / shapes.pixels
    (a, b, d, e), _ = coordinates.pixel_sides(header.grid, column, row)
    x, y = (world if isinstance(world, coordinates.Plane) else coordinates.PIXELS).places(column, row)
    found = {"label": np.arange(1, len(x) + 1), "area": shapes.pixels * np.abs(a * e - b * d), "x": x, "y": y}
    if isinstance(world, coordinates.Sky) and len(x):
        found |= zip(world.names, world.places(column, row), strict=True)
    return found


def of_values(sums: Intensities, header: Descriptor, suffix: str) -> Columns:
    """Of finite values. Where an object has none, they are NaN."""
    encoding, count = header.encoding, np.where(sums.pixels > 0, sums.pixels, np.nan)
    low, high = (
        encoding.restore(np.where(sums.pixels > 0, end, np.nan).astype(np.float64))
        for end in (sums.minimum, sums.maximum)
    )
    rise = sums.rises[0] / count
    found = {
        "mean": low + encoding.scale * rise,
        "min": low.astype(header.dtype),
        "max": high.astype(header.dtype),
        "sum": low * count + encoding.scale * sums.rises[0],
        "std": encoding.scale * np.sqrt(np.maximum(sums.rises[1] / count - rise**2, 0)),
    }
    return {name + suffix: values for name, values in found.items()}


def of_shape(shapes: Shapes, header: Descriptor) -> Columns:
    column, row, xx, yy, xy = shapes.moments / shapes.pixels
    xx, yy, xy = xx - column**2, yy - row**2, xy - column * row
    (a, b, d, e), unit = coordinates.pixel_sides(header.grid, column, row)
    across, down, pixel = np.hypot(a, d), np.hypot(b, e), np.abs(a * e - b * d)
    area, (left, top, right, bottom) = shapes.pixels * pixel, shapes.bounds.astype(np.int64)

    # Crofton's formula: each direction's lines count by their spacing, and by the angle that they stand for.
    slant, (by_rows, by_columns, by_diagonals) = np.arctan2(down, across), shapes.entries
    perimeter = slant * down * by_rows + (math.pi / 2 - slant) * across * by_columns
    perimeter += math.pi / 4 * pixel / np.hypot(across, down) * by_diagonals

    # The ellipse with the same second moments.
    xx, yy, xy = across**2 * xx, down**2 * yy, across * down * xy
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    major, minor = np.maximum(mean + spread, 0), np.maximum(mean - spread, 0)
    mirrored = header.grid.bottom_up == header.grid.right_to_left
    return {
        "diameter": np.sqrt(4 / math.pi * area),
        "perimeter": perimeter,
        "circularity": 4 * math.pi * area / perimeter**2,
        "major_axis": 4 * np.sqrt(major),
        "minor_axis": 4 * np.sqrt(minor),
        "eccentricity": np.sqrt((major - minor) / np.where(major > 0, major, 1)),
        "angle": np.degrees(np.arctan2(2 * xy * (-1 if mirrored else 1), xx - yy) / 2) % 180,
        "pixels": shapes.pixels.astype(np.int64),
        "column": left,
        "row": top,
        "width": right - left + 1,
        "height": bottom - top + 1,
        "at_edge": 1
        * ((left == 0) | (top == 0) | (right == header.width - 1) | (bottom == header.height - 1)),
        "unit": constant(unit, len(area)),
    }


def constant(value: str | float, count: int) -> NDArray[Any]:
    return np.broadcast_to(np.array(value, object if isinstance(value, str) else None), count)
