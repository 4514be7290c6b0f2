"""A lazy N-D array, and what its file said about it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from floatscope.gl import FloatscopeError, Shot, UsageError

from .packing import Packing, Reader, Unpacker, read_only

PixelSize = float | Sequence[float]  # one size, or (x, y)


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
    # Affine (a, b, c, d, e, f): a pixel's corner is at x = a·column + b·row + c, y = d·column + e·row + f.
    transform: tuple[float, ...] | None = None
    crs: str | None = None
    geographic: bool = False  # x and y are longitude and latitude, in degrees

    @classmethod
    def from_transform(
        cls, transform: Iterable[float], crs: str | None = None, unit: str = "", geographic: bool = False
    ) -> "Grid":
        a, b, c, d, e, f = map(float, transform)
        size = (math.hypot(a, d), math.hypot(b, e))
        if not all(0 < side < math.inf for side in size):
            return cls(crs=crs)
        return cls(size, "deg" if geographic else unit, e > 0, (a, b, c, d, e, f), crs, geographic)

    def resized(self, pixel_size: PixelSize) -> "Grid":
        """With the user's pixel size, in this grid's unit, or in metres for a grid in degrees.

        A raster with a CRS keeps its transform, and so its place on the map.
        """
        try:
            x, y = np.broadcast_to(np.asarray(pixel_size, float), 2).tolist()
        except (TypeError, ValueError):
            x = y = math.nan
        if not (0 < x < math.inf and 0 < y < math.inf):
            raise UsageError(f"A pixel size is one positive number, or two (x, y), not {pixel_size!r}.")
        transform = self.transform
        if transform and not self.crs:
            a, b, c, d, e, f = transform
            across, down = x / math.hypot(a, d), y / math.hypot(b, e)
            transform = (a * across, b * down, c, d * across, e * down, f)
        unit = "m" if self.geographic else self.unit
        return replace(self, pixel_size=(x, y), unit=unit, transform=transform, geographic=False)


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
    origin: tuple[int, int] = (0, 0)  # the (row, column) of the first pixel in the raster `native` describes

    @property
    def layers(self) -> int:
        return math.prod(axis.size for axis in self.stack)

    @property
    def shape(self) -> tuple[int, ...]:
        colour = (self.channels,) if self.channels > 1 else ()
        return (*(axis.size for axis in self.stack), self.height, self.width, *colour)

    def crop(self, rows: slice, columns: slice) -> "Header":
        """The header of a region, which stays where it was on the map or the sky."""
        down, across = range(self.height)[rows], range(self.width)[columns]
        if not down or not across or down.step != 1 or across.step != 1:
            raise UsageError("A region must hold at least one pixel of the image, and skip none.")
        grid = self.grid
        if grid.transform:
            a, b, c, d, e, f = grid.transform
            row, column = down.start, across.start
            grid = replace(grid, transform=(a, b, c + a * column + b * row, d, e, f + d * column + e * row))
        origin = (self.origin[0] + down.start, self.origin[1] + across.start)
        return replace(self, height=len(down), width=len(across), grid=grid, origin=origin)

    def flipped(self) -> "Header":
        """The header of the same raster with its rows reversed. Only `grid` still says where it lies."""
        grid = replace(self.grid, bottom_up=not self.grid.bottom_up)
        native: Mapping[str, Any] = {}
        if grid.transform:
            a, b, c, d, e, f = grid.transform
            grid = replace(grid, transform=(a, 0 - b, c + b * self.height, d, 0 - e, f + e * self.height))
            native = self.native  # beside a transform it describes the CRS, which rows do not affect
        return replace(self, grid=grid, native=native)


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
    files: tuple[Path, ...] = ()  # every file it reads: sidecars and members too; a Zarr store is its folder
    shot: Shot | None = None  # for the raster of a mesh, which an engine draws and must not `read`

    @property
    def shape(self) -> tuple[int, ...]:
        return self.header.shape

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r} {self.shape}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        header = self.header
        whole = (slice(0, header.height, 1), slice(0, header.width, 1))
        dtype = header.dtype if dtype is None else dtype
        read = self._unpacker()
        try:
            if header.layers == 1 or read.fetch_all:
                every = (
                    read.packings[0].unpack(read.fetch_all(), read.dtype)
                    if read.fetch_all
                    else read(0, *whole)
                )
                return every.astype(dtype, copy=not every.flags.writeable).reshape(header.shape)
            values = np.empty((header.layers, header.height, header.width, header.channels), dtype)
        except MemoryError:
            raise FloatscopeError(f"{self.name}, of shape {self.shape}, does not fit in memory.") from None
        for layer in range(header.layers):
            values[layer] = self.read(layer, *whole)
        return values.reshape(header.shape)

    def override(self, *, nodata: float | None = None, pixel_size: PixelSize | None = None) -> "Dataset":
        """With the user's word in place of the file's. None keeps what there is.

        `nodata` is a stored value, before scale and offset; NaN says that no number stands for no data.
        """
        dataset = self
        if pixel_size is not None:
            dataset = replace(self, header=replace(self.header, grid=self.header.grid.resized(pixel_size)))
        if nodata is not None:
            if not isinstance(nodata, int | float | np.integer | np.floating):
                raise UsageError(f"The no-data value must be a number, not {nodata!r}.")
            read = self._unpacker()
            packings = tuple(replace(packing, missing=(nodata,)) for packing in read.packings)
            dataset = replace(dataset, read=replace(read, packings=packings), nodata=float(nodata))
        return dataset

    def in_float64(self) -> "Dataset":
        """The same raster, with scaled values not rounded to float32."""
        dtype = np.dtype(np.float64)
        read = replace(self._unpacker(), dtype=dtype)
        return replace(self, header=replace(self.header, dtype=dtype), read=read)

    def _unpacker(self) -> Unpacker:
        read = self.read
        if isinstance(read, Unpacker):
            return read
        return Unpacker(lambda *region: read_only(read(*region)), (Packing(),), self.header.dtype)


def from_array(
    array: ArrayLike,
    *,
    name: str = "array",
    colour: bool = False,
    pixel_size: PixelSize | None = None,
    nodata: float | None = None,
) -> Dataset:
    """A dataset over `array`, which is neither copied nor changed. Leading axes are a stack."""
    try:
        values = array if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
    except (TypeError, ValueError) as error:
        raise FloatscopeError(f"{name} is not an array of numbers: {error}") from error
    if values.dtype.kind == "c":
        raise FloatscopeError(f"{name} is complex. Pass its abs(), angle(), .real or .imag.")
    if values.dtype.kind not in "biuf":
        raise FloatscopeError(f"{name} must hold numbers, not {values.dtype}.")
    if colour and (values.ndim < 3 or values.shape[-1] not in (3, 4)):
        raise FloatscopeError(f"Colour needs the shape (rows, columns, 3 or 4); {name} has {values.shape}.")
    if values.ndim < 2:
        raise FloatscopeError(f"An image needs rows and columns; {name} has the shape {values.shape}.")
    if values.size == 0:
        raise FloatscopeError(f"{name} is empty: it has the shape {values.shape}.")
    shared = read_only(values if colour else values[..., np.newaxis])
    *sizes, height, width, channels = shared.shape

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        key: Any = (*np.unravel_index(layer, sizes), rows, columns)
        region: NDArray[Any] = shared[key]
        return region

    read = Unpacker.of(fetch, values.dtype, (Packing(),))
    header = Header(height, width, unnamed_axes(sizes), channels, read.dtype)
    dataset = Dataset(name, header, read, stored_shape=values.shape, stored_dtype=values.dtype.name)
    return dataset.override(nodata=nodata, pixel_size=pixel_size)


def unnamed_axes(sizes: Sequence[int]) -> tuple[Axis, ...]:
    """The stack of an array that does not say what its leading axes are."""
    return tuple(Axis("layer" if len(sizes) == 1 else f"axis {i}", size) for i, size in enumerate(sizes))
