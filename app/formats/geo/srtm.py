"""SRTM .hgt tiles, whose size comes from their length and whose place comes from their name."""

import math
import re
from dataclasses import replace

import numpy as np

from floatscope.gl import FloatscopeError, Grid

from ...data.packing import Packing
from ..access.arrays import array_source
from ..access.flat import FlatArray
from ..contract import ReadRequest, StoredRaster

_SHAPES = ((1201, 1201), (3601, 3601), (3601, 1801), (7201, 7201))
_VOID = -32768


def read(request: ReadRequest) -> StoredRaster:
    size = request.path.stat().st_size
    shape = next((shape for shape in _SHAPES if 2 * math.prod(shape) == size), None)
    if not shape:
        raise FloatscopeError(f"it is truncated or not an SRTM tile: none has {size:,} bytes")
    grid = Grid()
    if place := re.search(r"([NS])(\d\d)_?([EW])(\d\d\d)", request.path.name.upper()):
        south = int(place[2]) * (1 if place[1] == "N" else -1)
        west = int(place[4]) * (1 if place[3] == "E" else -1)
        dy, dx = (1 / (side - 1) for side in shape)  # the outer samples lie on the whole degrees
        grid = Grid.from_transform(
            (dx, 0, west - dx / 2, 0, -dy, south + 1 + dy / 2), "EPSG:4326", geographic=True
        )
    else:
        request.notes.append(
            "Its name does not give its place, as N44W072.hgt does, so it has no pixel size."
        )
    source = array_source(FlatArray(request.open(), 0, (1, *shape), np.dtype(">i2")), grid=grid)
    return replace(source, header=replace(source.header, unit="m"), packings=(Packing((_VOID,)),))
