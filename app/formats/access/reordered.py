"""Arrays whose rows and columns are not their last two axes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Grid

from ..contract import StoredRaster
from .arrays import Sliceable, array_source

_ROWS_A_READ = 256


def reordered_source(
    array: Sliceable,
    axes: Sequence[Axis],
    plane: tuple[int, int],
    grid: Grid | None = None,
    chunks: Sequence[int] | None = None,
) -> StoredRaster:
    """`axes` are the array's own, and `plane` says which are rows and columns. The others are the stack."""
    shape = tuple(map(int, array.shape))
    others = [number for number in range(len(shape)) if number not in plane]
    if chunks and max(chunks) == 1:
        # Contiguous. What is stored inside a row lies close together, and is best read together.
        inside = range(plane[1] + 1, len(shape))
        sizes = {n: min(shape[n], _ROWS_A_READ) if n == plane[0] else shape[n] for n in inside}
        chunks = [sizes.get(number, 1) for number in range(len(shape))]

    def view(stack: list[int], *channels: int) -> StoredRaster:
        order = [*stack, *plane, *channels]
        source = array_source(
            array if order == sorted(order) else _Reordered(array, order),
            stack=[axes[number] for number in stack],
            grid=grid,
            colour=bool(channels),
            chunks=chunks and [chunks[number] for number in order],
        )
        return replace(source, shape=shape)

    if (last := len(shape) - 1) in others:
        return replace(view(others), colour=view(others[:-1], last) if shape[last] in (3, 4) else None)
    return view(others)


class _Reordered:
    """As `array.transpose(order)`, but lazy."""

    def __init__(self, array: Sliceable, order: Sequence[int]) -> None:
        self._array, self._order = array, order
        self.shape, self.dtype = tuple(array.shape[number] for number in order), array.dtype

    def __getitem__(self, key: tuple[int | slice, ...]) -> NDArray[Any]:
        picks = dict.fromkeys(self._order, slice(None)) | dict(zip(self._order, key, strict=False))
        kept = [number for number in self._order if isinstance(picks[number], slice)]
        values = np.asanyarray(self._array[tuple(picks[number] for number in sorted(picks))])
        return np.asanyarray(values.transpose([sorted(kept).index(number) for number in kept]), order="C")
