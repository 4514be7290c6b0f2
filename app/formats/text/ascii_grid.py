"""ESRI ASCII grids. They are parsed here because GDAL reads a mistyped value as 0, and says nothing."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ...data.packing import Packing
from ..access.arrays import array_source
from ..access.limits import check_size
from ..contract import ReadRequest, StoredRaster
from ..geo.sidecars import located
from .cells import number, read_text
from .decimals import plain_decimals

_SETTING = re.compile(
    r"\s*(n(?:cols|rows)|[xy]llc\w+|cellsize|d[xy]|nodata\w*)\s+(\S+)\s*|\s*", re.IGNORECASE
)
_MAX_HEADER_LINES = 32


def read(request: ReadRequest) -> StoredRaster:
    lines = read_text(request).split("\n", _MAX_HEADER_LINES)
    said: dict[str, float] = {}
    start = 0
    while start < len(lines) and (setting := _SETTING.fullmatch(lines[start])):
        start += 1
        if setting[1]:
            said[setting[1].lower()] = _number(setting[2], start)
    try:
        shape = (1, int(said["nrows"]), int(said["ncols"]))
        transform = _transform(said, shape[1])
    except KeyError as error:
        raise FloatscopeError(f"its header lacks {error.args[0]}") from None
    check_size(shape)
    values = _values("\n".join(lines[start:]), start)
    if values.size != math.prod(shape):
        cause = "it is truncated" if values.size < math.prod(shape) else "its header is wrong"
        raise FloatscopeError(f"{cause}: it has {values.size:,} values for {shape[1]} rows of {shape[2]}")
    return replace(
        located(array_source(values.reshape(shape)), request, transform),
        packings=(Packing(tuple(value for key, value in said.items() if key.startswith("nodata"))),),
        metadata=said,
        dtype_name="text",
    )


def _number(cell: str, line: int) -> float:
    value = number(cell, "," if "," in cell else ".")
    if value is None or cell in ("-", "."):
        raise FloatscopeError(f"line {line} has '{cell[:40]}', which is not a number")
    return value


def _values(text: str, skipped: int) -> NDArray[np.float64]:
    """The values in order. Rows may wrap over lines."""
    if (values := plain_decimals(text.encode())) is not None:
        return values
    lines = text.split("\n")
    try:
        return np.loadtxt(lines, comments=None).ravel()
    except ValueError:
        pass
    rows = []
    for n, line in enumerate(lines, skipped + 1):
        try:
            rows.append(np.array(line.replace(",", ".").replace("_", "?").split(), float))
        except ValueError:
            rows.append(np.array([_number(cell, n) for cell in line.split()]))
    return np.concatenate(rows)


def _transform(said: Mapping[str, float], height: int) -> tuple[float, ...]:
    dx, dy = (said["dx"], said["dy"]) if "dx" in said else (said["cellsize"],) * 2
    left = said["xllcenter"] - dx / 2 if "xllcenter" in said else said["xllcorner"]
    bottom = said["yllcenter"] - dy / 2 if "yllcenter" in said else said["yllcorner"]
    return dx, 0, left, 0, -dy, bottom + height * dy
