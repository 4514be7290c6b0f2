"""A Source over anything that is sliced like an N-D array."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Descriptor, FloatscopeError, Grid

from ...data.dataset import unnamed_axes
from ...data.packing import read_only
from ..contract import StoredRaster
from .limits import check_decodable

_CACHE_BYTES = 128 << 20
_PIECE_BYTES = 8 << 20
MAX_BAND_BYTES = 512 << 20  # kept decoded, so that regions side by side do not each decode the same strips


class Sliceable(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, key: Any, /) -> NDArray[Any]: ...


class ChunkCache:
    """The most recently used arrays, up to a budget. The newest stays whatever its size."""

    def __init__(self, budget: int = _CACHE_BYTES) -> None:
        self._budget, self._used = budget, 0
        self._arrays: OrderedDict[Hashable, NDArray[Any]] = OrderedDict()

    def reserve(self, size: int) -> None:
        """Raises the budget to `size`, unless that is more than a band may take."""
        if size <= MAX_BAND_BYTES:
            self._budget = max(self._budget, size)

    def get(self, key: Hashable, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        found = self.find(key)
        return self.add(key, make()) if found is None else found

    def find(self, key: Hashable) -> NDArray[Any] | None:
        if key in self._arrays:
            self._arrays.move_to_end(key)
        return self._arrays.get(key)

    def add(self, key: Hashable, array: NDArray[Any]) -> NDArray[Any]:
        if self.find(key) is None:
            self._arrays[key] = read_only(array)
            self._used += array.nbytes
        while self._used > self._budget and len(self._arrays) > 1:
            self._used -= self._arrays.popitem(last=False)[1].nbytes
        return self._arrays[key]


def array_source(
    array: Sliceable,
    *,
    stack: Sequence[Axis] | None = None,
    grid: Grid | None = None,
    colour: bool = False,
    chunks: Sequence[int] | None = None,
) -> StoredRaster:
    """Takes the last two axes, or for colour the two before the last, as rows and columns.

    `chunks` is the shape of the blocks that the array's library decodes whole.
    """
    shape = tuple(map(int, array.shape))
    if len(shape) < 2:
        raise FloatscopeError(f"an image needs rows and columns, and it has the shape {shape}")
    if isinstance(array, np.ndarray):
        array = read_only(array)
    if chunks:
        check_decodable(chunks, array.dtype.itemsize)
    *sizes, height, width, channels = shape if colour else (*shape, 1)
    axes = unnamed_axes(sizes) if stack is None else tuple(stack)
    header = Descriptor(height, width, axes, channels, grid=grid or Grid())
    source = StoredRaster(header, _Slicer(array, header, chunks), np.dtype(array.dtype), shape)
    source = replace(source, watched=not isinstance(array, np.ndarray))
    if not colour and len(shape) > 2 and shape[-1] in (3, 4) and min(shape[-3:-1]) > 4:
        return replace(source, colour=array_source(array, colour=True, chunks=chunks))
    return source


def unnamed_source(array: Sliceable, chunks: Sequence[int] | None = None) -> StoredRaster:
    """For an array that does not say what its axes are. A last axis of length 1 is its one channel."""
    return array_source(array, colour=len(array.shape) > 2 and array.shape[-1] == 1, chunks=chunks)


class _Slicer:
    """Fetches regions so that a chunk is decoded as seldom as memory allows."""

    def __init__(self, array: Sliceable, header: Descriptor, chunks: Sequence[int] | None) -> None:
        self._array, self._chunks, self._slabs = array, chunks, ChunkCache()
        self._sizes = [axis.size for axis in header.stack]
        self._height, self._width = header.height, header.width
        self._pixel_bytes = header.channels * array.dtype.itemsize

    def __call__(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        index = [int(i) for i in np.unravel_index(layer, self._sizes)]
        if not self._chunks:
            return np.asanyarray(self._array[(*index, rows, columns)])
        down, across = range(self._height)[rows], range(self._width)[columns]
        # The rest of a chunk larger than the region comes at no cost, and is likely to be wanted next.
        tall = _widened(down, self._chunks[len(index)], self._height)
        wide = _widened(across, self._chunks[len(index) + 1], self._width)
        affordable = len(tall) * len(wide) * self._pixel_bytes <= MAX_BAND_BYTES
        if (tall, wide) == (down, across) or down.step * across.step > 1 or not affordable:
            return self._layer(index, down, across, keep=False)
        top, left = down.start - tall.start, across.start - wide.start
        return self._layer(index, tall, wide, keep=True)[top : top + len(down), left : left + len(across)]

    def _layer(self, index: list[int], down: range, across: range, *, keep: bool) -> NDArray[Any]:
        """Where a chunk spans layers, the others are read with this one and kept."""
        assert self._chunks
        axis = max(range(len(index)), key=self._chunks.__getitem__, default=None)
        fitting = _CACHE_BYTES // max(1, len(down) * len(across) * self._pixel_bytes)
        if axis is None or (depth := min(self._chunks[axis], fitting)) < 2:
            read = partial(self._read, index, down, across, 1)
            return self._slabs.get((str(index), down, across), read) if keep else read()
        within = index[axis] % depth
        start = index[axis] - within
        key: list[int | slice] = [*index[:axis], slice(start, min(start + depth, self._sizes[axis]))]
        key += index[axis + 1 :]
        slab = self._slabs.get((str(key), down, across), lambda: self._read(key, down, across, depth))
        return slab[within, ...]

    def all_layers(self) -> NDArray[Any]:
        return np.asanyarray(self._array[(slice(None),)])

    def _read(self, index: Sequence[int | slice], down: range, across: range, depth: int) -> NDArray[Any]:
        """Libraries are slow at strided reads, so a preview is thinned from whole rows of chunks."""
        assert self._chunks
        columns = slice(across.start, across.stop)
        if down.step == across.step == 1:
            return np.asanyarray(self._array[(*index, slice(down.start, down.stop), columns)])
        lead = (slice(None),) * (depth > 1)
        chunk_rows = self._chunks[len(index)]
        chunk_row_bytes = chunk_rows * depth * (across.stop - across.start) * self._pixel_bytes
        sparse = down.step >= 4 * chunk_rows
        height = chunk_rows * (1 if sparse else max(1, _PIECE_BYTES // chunk_row_bytes))
        pieces = []
        while down:
            taken = down[: math.ceil((height - down.start % height) / down.step)]
            piece = np.asanyarray(self._array[(*index, slice(taken[0], taken[-1] + 1), columns)])
            pieces.append(piece[(*lead, slice(None, None, down.step), slice(None, None, across.step))].copy())
            down = down[len(taken) :]
        return np.concatenate(pieces, axis=len(lead))


def _widened(picked: range, chunk: int, size: int) -> range:
    """`picked` out to the bounds of its chunks, if it is shorter than one."""
    if len(picked) >= chunk:
        return picked
    return range(picked.start - picked.start % chunk, min(size, picked.stop + -picked.stop % chunk))
