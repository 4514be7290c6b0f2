"""A series whose pages are not its images, as tifffile writes an array with the axes ZYXC or XYZ."""

import math
from typing import Any, cast

import numpy as np
import tifffile
from numpy.typing import NDArray

from ..access.arrays import ChunkCache, Sliceable
from ..access.flat import FlatArray
from ..access.limits import check_decodable
from .pages import PageReader


def named_plane(series: tifffile.TiffPageSeries) -> tuple[int, int] | None:
    """Where Y and X are among its axes, unless they are its pages' own rows and columns."""
    letters, shape = series.axes.upper(), series.shape
    if series.kind != "shaped" or (letters.count("Y"), letters.count("X")) != (1, 1):
        return None
    y, x = letters.index("Y"), letters.index("X")
    in_pages = x == y + 1 and (shape[y], shape[x], math.prod(shape[x + 1 :])) == series.keyframe.shaped[2:]
    return None if in_pages else (y, x)


def series_array(series: tifffile.TiffPageSeries, plane: tuple[int, int]) -> Sliceable:
    key = series.keyframe
    if series.dataoffset is None or not key.is_final:
        return _Decoded(series, min(plane))
    dtype = series.dtype.newbyteorder(cast(Any, key.parent.byteorder))
    return FlatArray(cast(Any, key.parent.filehandle), series.dataoffset, series.shape, dtype)


class _Decoded:
    """An image is spread over all the pages that share its `leading` axes, so those are decoded together."""

    def __init__(self, series: tifffile.TiffPageSeries, leading: int) -> None:
        self._series, self._leading, self._blocks, self._pages = series, leading, ChunkCache(), PageReader()
        self.shape, self.dtype = series.shape, series.dtype
        check_decodable(self.shape[leading:], self.dtype.itemsize)

    def __getitem__(self, key: tuple[Any, ...]) -> NDArray[Any]:
        index, rest = key[: self._leading], key[self._leading :]
        for place, pick in enumerate(index):
            if isinstance(pick, slice):
                picked = range(self.shape[place])[pick]
                return np.stack([self[(*key[:place], one, *key[place + 1 :])] for one in picked])
        return np.asarray(self._blocks.get(index, lambda: self._decode(index))[rest])

    def _decode(self, index: tuple[int, ...]) -> NDArray[Any]:
        outer, inner = self.shape[: self._leading], self.shape[self._leading :]
        planes, depths, *image = self._series.keyframe.shaped
        size, plane_size = math.prod(inner), math.prod(image)
        start = int(np.ravel_multi_index(index, outer)) * size if index else 0
        numbers = range(start // plane_size, -(-(start + size) // plane_size))
        values = np.empty((len(numbers), *image), self.dtype)
        for into, number in zip(values, numbers, strict=True):
            page, within = divmod(number, planes * depths)
            whole = slice(None)
            into[...] = self._pages.read(cast(Any, self._series[page]), *divmod(within, depths), whole, whole)
        return values.ravel()[start % plane_size :][:size].reshape(inner)
