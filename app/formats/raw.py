"""Headerless binary, laid out as the user says."""

import math

from .access.arrays import array_source
from .access.flat import FlatArray
from .contract import ReadRequest, StoredRaster


def read(request: ReadRequest) -> StoredRaster:
    layout = request.raw
    assert layout is not None
    array = FlatArray(request.open(), layout.offset, layout.shape, layout.numpy_dtype)
    spare = request.path.stat().st_size - layout.offset - math.prod(layout.shape) * array.dtype.itemsize
    if spare:
        request.notes.append(
            f"The last {spare:,} bytes lie beyond the given layout. Check its shape and type."
        )
    return array_source(array)
