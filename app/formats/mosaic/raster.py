"""A mosaic's values. Tiles are opened as they are needed, and only a few stay open."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floatscope.gl import Descriptor, Floats, PixelSize

from ...data.dataset import Dataset
from ...data.packing import Packing
from ..access.pasting import Place, blank
from ..access.versions import ChangedError

_KEPT_BYTES = 256 << 20  # of tiles that stay open, and perhaps decoded
_KEPT_FILES = 32
_AT_A_CORNER = 4  # so many stay open whatever their size


class Tile(NamedTuple):
    path: Path
    place: Place
    open: Callable[[], Dataset]
    version: object  # of its files when it was placed


@dataclass(frozen=True, eq=False, repr=False)
class Mosaic(Dataset):
    """A gap is no data. Where tiles overlap, the last one that has data there gives the value."""

    tiles: tuple[Tile, ...] = field(kw_only=True)
    packing: Packing | None = field(kw_only=True)  # the tiles' unvouched one, if they scale alike

    def override(self, *, nodata: float | None = None, pixel_size: PixelSize | None = None) -> Dataset:
        """`nodata` is a value that the tiles store, so it applies before they are put together."""
        changed = super().override(nodata=nodata, pixel_size=pixel_size)
        if nodata is None:
            return changed
        return replace(changed, read=TileReader(self.header, self.tiles, nodata))

    @property
    def unvouched_packing(self) -> Packing | None:
        return None if self.nodata_given else self.packing


class TileReader:
    def __init__(self, header: Descriptor, tiles: Sequence[Tile], nodata: float | None = None) -> None:
        self._header, self._tiles = header, tiles
        self._edges = np.array([tile.place.region for tile in tiles]).T
        pixel_bytes = header.layers * header.channels * header.dtype.itemsize
        fitting = _KEPT_BYTES // (pixel_bytes * max(tile.place.region.area for tile in tiles))
        cached = functools.lru_cache(min(_KEPT_FILES, max(_AT_A_CORNER, fitting)))
        self._opened = cached(functools.partial(_reopened, tiles, nodata))

    def __call__(self, layer: int, rows: slice, columns: slice) -> Floats:
        values = blank(rows, columns, self._header.channels, self._header.dtype)
        left, top, right, bottom = self._edges
        touched = (left < columns.stop) & (right > columns.start) & (top < rows.stop) & (bottom > rows.start)
        for index in np.flatnonzero(touched).tolist():
            self._tiles[index].place.paste(functools.partial(self._read, index), layer, rows, columns, values)
        return values

    def _read(self, index: int, layer: int, rows: slice, columns: slice) -> Floats:
        return self._opened(index).read(layer, rows, columns)


def _reopened(tiles: Sequence[Tile], nodata: float | None, index: int) -> Dataset:
    tile = tiles[index]
    dataset = tile.open()
    if dataset.version != tile.version:
        raise ChangedError(f"Cannot read {tile.path}: it has been rewritten since its mosaic was opened.")
    return dataset.override(nodata=nodata)
