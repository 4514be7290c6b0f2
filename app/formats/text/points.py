"""A table of x, y and z whose points lie on a regular grid, as GDAL's XYZ driver and surveys write it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Grid

from ..access.arrays import array_source
from ..contract import ReadRequest, StoredRaster
from ..geo.sidecars import located
from .table import Values

_X, _Y = (
    re.compile(rf"(?:\w+_)?(?:{letter}|{projected}|({degrees}))(?![a-z])", re.IGNORECASE)
    for letter, projected, degrees in (
        ("x", "east(?:ing)?", "lon(?:g|gitude)?"),
        ("y", "north(?:ing)?", "lat(?:itude)?"),
    )
)
_MAX_CELLS_A_POINT = 20  # any rounded coordinates lie on a grid, if it may be empty enough
_TOLERANCE = 0.1  # of a pixel, for coordinates that were written with few digits


class _Side(NamedTuple):
    pixels: NDArray[np.intp]  # of each point
    size: int
    used: int  # how many of its rows or columns hold a point
    start: float  # the first pixel's outer edge
    step: float


def grid_source(table: Values, names: Sequence[str], request: ReadRequest) -> StoredRaster | None:
    """The grid of a table with three columns, if it has one. `names` is its header row, or empty."""
    order, geographic = _columns(names)
    declared = order is not None or ".xyz" in (suffix.lower() for suffix in request.path.suffixes)
    x, y, z = (table[:, column] for column in order or range(3))
    across, down = _side(x, descending=False), _side(y, descending=y[0] > y[-1])
    if not (across and down and _is_grid(across, down, declared=declared)):
        if declared:
            request.notes.append(
                "Its points are not a regular grid with one value a cell, so it opens as a table. "
                "gdal_grid makes a raster of scattered points."
            )
        return None
    values = np.full((down.size, across.size), np.nan)
    values[down.pixels, across.pixels] = z
    transform = (across.step, 0, across.start, 0, down.step, down.start)
    source = located(array_source(values), request, transform)
    if geographic and not source.header.grid.crs:
        return source.described(grid=Grid.from_transform(transform, "EPSG:4326", geographic=True))
    return source


def _columns(names: Sequence[str]) -> tuple[list[int] | None, bool]:
    """Which columns the header calls x, y and z, and whether x and y are longitude and latitude."""
    xs, ys = ({i: found for i, name in enumerate(names) if (found := axis.match(name))} for axis in (_X, _Y))
    if len(names) != 3 or len(xs) != 1 or len(ys) != 1 or xs.keys() == ys.keys():
        return None, False
    (x, x_name), (y, y_name) = xs.popitem(), ys.popitem()
    return [x, y, 3 - x - y], bool(x_name[1] and y_name[1])


def _side(coordinates: Values, *, descending: bool) -> _Side | None:
    """None unless the coordinates are whole steps apart."""
    places, place_of_point = np.unique(coordinates, return_inverse=True)
    if len(places) < 2 or not np.abs(places).max() < 1e300:
        return None
    gaps = np.diff(places)
    real = gaps[gaps > 1e-6 * gaps.max()]  # 0.3 and 0.30000000000000004 are one place
    counts = np.rint(gaps / real[real < 1.5 * real.min()].mean())
    index = np.concatenate([[0], np.cumsum(counts)]).astype(np.intp)
    last = int(index[-1])
    step = float(places[-1] - places[0]) / last
    if np.abs(places - (places[0] + step * index)).max() > _TOLERANCE * step:
        return None
    first, index, step = (places[-1], last - index, -step) if descending else (places[0], index, step)
    return _Side(index[place_of_point], last + 1, 1 + len(real), float(first - step / 2), step)


def _is_grid(across: _Side, down: _Side, *, declared: bool) -> bool:
    """Unless the file says that it holds points, they must also come row by row, or column by column."""
    count = len(across.pixels)
    if across.size * down.size > _MAX_CELLS_A_POINT * count:
        return False
    if np.bincount(down.pixels * across.size + across.pixels).max() > 1:
        return False
    in_lines = any(np.count_nonzero(np.diff(side.pixels)) < side.used for side in (across, down))
    return declared or (in_lines and count >= 2 * max(across.used, down.used))
