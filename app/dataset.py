"""A lazy N-D array, and what its file said about it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.floating[Any]]

# (layer, rows, columns) -> physical values as (row, column, channel), NaN for no data. The slices are in
# bounds and have a start, a stop and a step. A step above 1 asks for a preview, which may come from an
# overview. Callable from any thread. The result may be a read-only view of the data.
Reader = Callable[[int, slice, slice], Floats]


@dataclass(frozen=True)
class Axis:
    """An axis along which layers are stacked."""

    name: str  # "z", "time", "channel", "band", "layer", or the file's own word
    size: int
    step: float | None = None
    unit: str = ""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grid:
    """Where the pixels lie."""

    pixel_size: tuple[float, float] | None = None  # (x, y), positive, in `unit`
    unit: str = ""
    bottom_up: bool = False  # row 0 is shown at the bottom
    # Affine (a, b, c, d, e, f): the corner of a pixel is at x = a·column + b·row + c, y = d·column + e·row + f.
    transform: tuple[float, ...] | None = None
    crs: str | None = None
    geographic: bool = False  # x and y are longitude and latitude, in degrees


@dataclass(frozen=True)
class Header:
    """Everything about a raster but its values. An export is written from one of these."""

    height: int
    width: int
    stack: tuple[Axis, ...] = ()  # a layer's number counts through these in C order
    channels: int = 1  # 3 for colour, 4 for colour with alpha
    dtype: np.dtype[Any] = field(default_factory=lambda: np.dtype(np.float32))  # of the physical values
    grid: Grid = Grid()
    unit: str = ""  # of the values
    flavour: str = ""  # the format module's name for the kind of file; an export keeps it where it can
    native: Mapping[str, Any] = field(default_factory=dict)  # what only that format's writer understands

    @property
    def layers(self) -> int:
        return math.prod(axis.size for axis in self.stack)

    @property
    def shape(self) -> tuple[int, ...]:
        colour = (self.channels,) if self.channels > 1 else ()
        return (*(axis.size for axis in self.stack), self.height, self.width, *colour)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """An opened raster. `numpy.asarray(dataset)` gives its physical values, with NaN for no data."""

    name: str
    header: Header
    read: Reader
    path: Path | None = None
    stored_shape: tuple[int, ...] = ()  # as the format's own library reports it, length-1 axes included
    stored_dtype: str = ""
    nodata: float | None = None
    selection: str = ""
    choices: tuple[str, ...] = ()  # the names that `select` takes
    metadata: Mapping[str, str] = field(default_factory=dict)  # plain text, for display
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed

    @property
    def shape(self) -> tuple[int, ...]:
        return self.header.shape

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r} {self.shape}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        header = self.header
        values = np.empty(
            (header.layers, header.height, header.width, header.channels), dtype or header.dtype
        )
        for layer in range(header.layers):
            values[layer] = self.read(layer, slice(0, header.height, 1), slice(0, header.width, 1))
        return values.reshape(header.shape)
