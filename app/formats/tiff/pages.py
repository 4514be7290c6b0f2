"""Reads a region of one TIFF page, decoding only the strips or tiles that it touches."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError

from ..access import parallel
from ..access.arrays import ChunkCache
from ..access.flat import FlatArray
from ..access.limits import check_decodable
from ..failures import truncated
from ..registry import installed
from .segments import Page, Segment, decode

_CACHE_BYTES = 64 << 20
_SIGNS_OF_DAMAGE = (
    "invalid page offset",
    "invalid value offset",
    "invalid offset to first",
    "corrupted",
    "failed to reshape",
)


@contextmanager
def listening(notes: list[str]) -> Iterator[None]:
    """tifffile logs damage and carries on with fewer pages. This raises it, and notes the rest."""
    thread = threading.get_ident()
    heard: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            heard.append(record.getMessage().rpartition("> ")[2])
        return record.thread != thread

    logger = logging.getLogger("tifffile")
    logger.addFilter(keep)
    try:
        yield
    finally:
        logger.removeFilter(keep)
        for message in heard:
            if any(sign in message for sign in _SIGNS_OF_DAMAGE):
                raise FloatscopeError(f"it is truncated or damaged ({message})")
    notes += [message for message in heard if "GDAL_NODATA" not in message]


def check_whole(page: Page) -> None:
    """Refuses a page whose data is not all there. Libraries would fill the gap with zeros."""
    key = page.keyframe
    assert key is not None
    if key.dtype is None:
        raise FloatscopeError(f"its {key.bitspersample}-bit samples are of an unsupported kind")
    size = page.parent.filehandle.size
    if len(page.dataoffsets) < math.prod(key.chunked) and not key.is_contiguous:
        raise FloatscopeError(
            f"it claims {key.imagelength} × {key.imagewidth} pixels, but has data for fewer"
        )
    end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0)
    if key.is_final:
        end = page.dataoffsets[0] + key.nbytes
    else:
        check_decodable(key.chunks, key.dtype.itemsize)
    if end > size:
        raise truncated(end, size)


class _Share(NamedTuple):
    """What one strip or tile gives to a region."""

    number: int
    shape: tuple[int, int, int, int]
    into: tuple[slice, slice]
    part: tuple[int, slice, slice]

    def cache_key(self, page: Page) -> object:
        return page.parent.filehandle.path, page.dataoffsets[self.number], self.shape


class PageReader:
    def __init__(self) -> None:
        self._segments = ChunkCache(_CACHE_BYTES)
        self._imagecodecs = installed("imagecodecs")

    def read(self, page: Page, plane: int, depth: int, rows: slice, columns: slice) -> NDArray[Any]:
        """(row, column, interleaved sample) from one plane of separate samples, at one depth."""
        key = page.keyframe
        assert key is not None
        assert key.dtype is not None
        _, depths, height, width, samples = key.shaped
        handle = page.parent.filehandle
        if handle.closed:  # another file of an OME set
            handle.open()
            try:
                return self.read(page, plane, depth, rows, columns)
            finally:
                handle.close()
        if key.is_final:
            dtype = key.dtype.newbyteorder(cast(Any, page.parent.byteorder))
            flat = FlatArray(cast(BinaryIO, handle), page.dataoffsets[0], key.shaped, dtype)
            return flat[plane, depth, rows, columns]

        deep, tall, wide = (
            (key.tiledepth, key.tilelength, key.tilewidth) if key.is_tiled else (1, key.rowsperstrip, width)
        )
        n_down, n_across = -(-height // tall), -(-width // wide)
        first = (plane * -(-depths // deep) + depth // deep) * n_down * n_across
        down, across = range(height)[rows], range(width)[columns]
        values = np.empty((len(down), len(across), samples), key.dtype)
        holes = None
        # A whole page is read once; keeping its segments would only cost memory and time.
        once = values.shape[:2] == (height, width) and samples == deep == 1
        column_runs = _runs(across, wide)
        if not key.is_tiled and across.step == 1 and len(across) < width:  # the next region needs them too
            self._segments.reserve((len(down) + 2 * tall) * width * key.samplesperpixel * key.dtype.itemsize)
        missing = []
        for row, into_rows, from_rows in _runs(down, tall):
            shape = (deep, tall if key.is_tiled else min(tall, height - row * tall), wide, samples)
            for column, into_columns, from_columns in column_runs:
                number, into = first + row * n_across + column, (into_rows, into_columns)
                share = _Share(number, shape, into, (depth % deep, from_rows, from_columns))
                if not page.databytecounts[number]:  # sparse
                    holes = np.zeros(values.shape, bool) if holes is None else holes
                    holes[into] = 42113 in key.tags
                    values[into] = 0
                elif (segment := self._segments.find(share.cache_key(page))) is not None:
                    values[into] = segment[share.part]
                else:
                    missing.append(share)
        if missing:
            self._decode(page, missing, values, keep=not once)
        return values if holes is None else np.ma.masked_array(values, holes)

    def _decode(self, page: Page, shares: list[_Share], values: NDArray[Any], *, keep: bool) -> None:
        """This thread reads the file and keeps the cache, while all cores decode into `values`."""
        size = math.prod(shares[0].shape) * values.itemsize
        count = max(1, parallel.JOB_BYTES // size)
        batches = [shares[start : start + count] for start in range(0, len(shares), count)]

        def fill(job: tuple[list[_Share], list[Segment]]) -> list[tuple[_Share, NDArray[Any]]]:
            batch, stored = job
            decoded = list(zip(batch, decode(page, stored, imagecodecs=self._imagecodecs), strict=True))
            for share, segment in decoded:
                values[share.into] = segment[share.part]
            # A view would keep its whole batch in memory, beyond the cache's budget.
            return [(share, one.copy() if count > 1 else one) for share, one in decoded if keep]

        jobs = ((batch, _stored(page, batch)) for batch in batches)
        with parallel.mapped(fill, jobs, count * size) as results:
            for share, segment in chain.from_iterable(results):
                self._segments.add(share.cache_key(page), segment)


def _stored(page: Page, shares: list[_Share]) -> list[Segment]:
    """tifffile reads those that adjoin in one call."""
    offsets = [page.dataoffsets[share.number] for share in shares]
    sizes = [page.databytecounts[share.number] for share in shares]
    segments = []
    stored = page.parent.filehandle.read_segments(offsets, sizes, sort=False)
    for data, index in cast(Iterator[tuple[bytes | None, int]], stored):
        if data is None or len(data) < sizes[index]:
            raise FloatscopeError("it is truncated")
        segments.append(Segment(shares[index].number, shares[index].shape, data))
    return segments


def _runs(picked: range, size: int) -> list[tuple[int, slice, slice]]:
    """For each block of `size` that `picked` touches: its number, its place in the result, its part."""
    runs, done = [], 0
    while done < len(picked):
        block, start = divmod(picked[done], size)
        count = min(len(picked) - done, -(-(size - start) // picked.step))
        runs.append(
            (
                block,
                slice(done, done + count),
                slice(start, start + (count - 1) * picked.step + 1, picked.step),
            )
        )
        done += count
    return runs
