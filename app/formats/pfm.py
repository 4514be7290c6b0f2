"""Portable float maps, whose rows run from the bottom up."""

import re

import numpy as np

from floatscope.gl import FloatscopeError, Grid

from .access.arrays import array_source
from .access.flat import FlatArray
from .contract import ReadRequest, StoredRaster

_GAP = rb"\s+(?:#[^\n]*\n\s*)*"
_HEADER = re.compile(rb"P([Ff])" + _GAP + rb"(\d+)" + _GAP + rb"(\d+)" + _GAP + rb"([-+.\deE]+)\s")


def read(request: ReadRequest) -> StoredRaster:
    file = request.open()
    match = _HEADER.match(head := file.read(4096))
    if not match:
        raise FloatscopeError("its PFM header does not give a width, a height and a scale")
    colour, scale = match[1] == b"F", float(match[4])
    shape = (int(match[3]), int(match[2]), *[3] * colour)
    if abs(scale) != 1:
        request.notes.append(
            f"Its scale of {abs(scale):g} is not applied: programs disagree on what it means."
        )
    # One byte ends the header, unless the size shows that a Windows line end took two.
    start = match.end()
    spare = request.path.stat().st_size - start - 4 * shape[0] * shape[1] * (3 if colour else 1)
    if spare > 0 and head[start : start + spare].isspace() and head[start : start + spare].endswith(b"\n"):
        start += spare
    array = FlatArray(file, start, shape, np.dtype("<f4" if scale < 0 else ">f4"))
    return array_source(array, grid=Grid(bottom_up=True), colour=colour)
