"""An uncompressed array inside a file, read by region.

It is read rather than mapped: mapped pages stay resident, and a file that shrinks would end the process.
"""

import io
import math
from collections.abc import Sequence
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from ..failures import truncated
from .limits import check_size
from .versions import changed

_PIECE_BYTES = 4 << 20
_SWAP_BYTES = 2 << 20  # swapped while they are still in the processor's cache
_SEEK_BYTES = 16 << 10  # a smaller gap is quicker to read through than to seek over


class FlatArray:
    def __init__(
        self, file: BinaryIO, offset: int, shape: Sequence[int], dtype: np.dtype[Any], fortran: bool = False
    ) -> None:
        self._file, self._offset, self._fortran = file, offset, fortran
        self.shape, self.dtype = tuple(map(int, shape)), dtype
        if len(self.shape) > 1:
            check_size(self.shape)
        end = offset + math.prod(self.shape) * dtype.itemsize
        file.seek(0, io.SEEK_END)
        if end > (size := file.tell()):
            raise truncated(end, size)

    def __getitem__(self, key: tuple[int | slice, ...]) -> NDArray[Any]:
        """Takes an index or a forward slice for each leading axis. The result is in native byte order."""
        axes = list(zip(self.shape, (*key, *[slice(None)] * (len(self.shape) - len(key))), strict=True))
        offset, stride = self._offset, self.dtype.itemsize
        counts: list[int] = []
        strides: list[int] = []
        for size, index in axes if self._fortran else reversed(axes):
            if isinstance(index, slice):
                picked = range(size)[index]
                counts.insert(0, len(picked))
                strides.insert(0, stride * picked.step)
                offset += stride * picked.start
            else:
                offset += stride * int(index)
            stride *= size
        values = np.empty(counts, self.dtype.newbyteorder("="))
        if values.size:
            self._gather(values, offset, strides)
        return values.T if self._fortran else values

    def _gather(self, values: NDArray[Any], offset: int, strides: list[int]) -> None:
        """Fills `values` from the file, where its axes have these (descending) strides."""
        spans = [(count - 1) * stride for count, stride in zip(values.shape, strides, strict=True)]
        if sum(spans) + values.itemsize == values.nbytes:
            self._read_run(values.reshape(-1), offset)
            return
        inner = sum(spans[1:]) + values.itemsize
        if inner > _PIECE_BYTES or strides[0] - inner > _SEEK_BYTES:
            for index in range(len(values)):
                self._gather(values[index, ...], offset + index * strides[0], strides[1:])
            return
        count = max(1, _PIECE_BYTES // strides[0])
        for start in range(0, len(values), count):
            part = values[start : start + count]
            piece = np.empty((len(part) - 1) * strides[0] + inner, np.uint8)
            self._read(piece, offset + start * strides[0])
            part[...] = np.ndarray(part.shape, self.dtype, piece, strides=strides)

    def _read_run(self, values: NDArray[Any], offset: int) -> None:
        if self.dtype.isnative:
            self._read(values, offset)
            return
        count = _SWAP_BYTES // values.itemsize
        for start in range(0, len(values), count):
            part = values[start : start + count]
            self._read(part, offset + start * values.itemsize)
            part[...] = part.view(self.dtype)  # several times faster than byteswap()

    def _read(self, values: NDArray[Any], offset: int) -> None:
        self._file.seek(offset)
        if (
            cast(io.BufferedReader, self._file).readinto(values.reshape(-1).view(np.uint8).data)
            < values.nbytes
        ):
            raise changed()
