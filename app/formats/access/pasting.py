"""Reads a raster as part of a larger one."""

from typing import NamedTuple

import numpy as np

from floatscope.gl import Floats, Reader, Region


class Place(NamedTuple):
    """Where a raster lies among the pixels of the larger one."""

    region: Region
    rows_reversed: bool = False
    columns_reversed: bool = False

    def paste(self, read: Reader, layer: int, rows: slice, columns: slice, into: Floats) -> None:
        """`into` holds these rows and columns of the larger raster. Where there is no data, it stays."""
        left, top, right, bottom = self.region
        down = _shared(rows, top, bottom, reverse=self.rows_reversed)
        across = _shared(columns, left, right, reverse=self.columns_reversed)
        if down and across:
            values = read(layer, down.own, across.own)[:: down.order, :: across.order]
            np.copyto(into[down.wanted, across.wanted], values, where=~np.isnan(values))


class _Shared(NamedTuple):
    wanted: slice  # of the pixels that were asked for
    own: slice  # of the raster's
    order: int


def _shared(asked: slice, start: int, stop: int, *, reverse: bool) -> _Shared | None:
    pixels = range(asked.start, asked.stop, asked.step)
    wanted = slice(*(len(range(pixels.start, edge, pixels.step)) for edge in (start, stop)))
    if not (inside := pixels[wanted]):
        return None
    first, last = sorted(stop - 1 - one if reverse else one - start for one in (inside[0], inside[-1]))
    return _Shared(wanted, slice(first, last + 1, pixels.step), -1 if reverse else 1)


def blank(rows: slice, columns: slice, channels: int, dtype: np.dtype[np.floating]) -> Floats:
    sides = (len(range(one.start, one.stop, one.step)) for one in (rows, columns))
    return np.full((*sides, channels), np.nan, dtype)
