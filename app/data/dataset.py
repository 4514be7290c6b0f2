"""A lazy N-D array, and what its file said about it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from floatscope.gl import (
    ArraySource,
    Axis,
    Descriptor,
    FloatscopeError,
    MeshView,
    PixelSize,
    Reader,
    Source,
    UsageError,
)

from . import file_locks
from .fill import fill_hint, windows
from .packing import Packing, Unpacker, read_only
from .slicing import sliced


@dataclass(frozen=True, eq=False, repr=False)
class Content:
    """What a file or an array holds, and a chain can start from: a raster, or a mesh."""

    name: str
    header: Descriptor
    _: KW_ONLY
    path: Path | None = None
    selection: str = ""
    choices: tuple[str, ...] = ()  # the names that `select` takes
    metadata: Mapping[str, str] = field(default_factory=dict)  # plain text, for display
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed
    files: tuple[Path, ...] = ()  # every file it reads: sidecars and members too; a Zarr store is its folder
    version: object = None  # equal for two readings of files that have not changed in between

    def source(self) -> Source:
        """A new one, which shares no cached result with any other."""
        raise NotImplementedError

    @functools.cached_property
    def shared_source(self) -> Source:
        """The same one every time, so that a window's results stay cached."""
        return self.source()

    def viewed(self, view: MeshView | None) -> "Content":
        """What a recipe with this view of a mesh makes of it. A raster stays as it is."""
        return self

    def override(self, *, nodata: float | None = None, pixel_size: PixelSize | None = None) -> "Content":
        """With the user's word in place of the file's. None keeps what there is."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Content):
    """An opened raster, as `load` gives it. Its values are read when they are asked for.

    `numpy.asarray(dataset)` gives the physical values, with NaN for no data. A slice is again a Dataset, with
    its own coordinates. In a notebook it shows a thumbnail and its facts.

    >>> dem = floatscope.load("dem.tif")
    >>> corner = dem[:20, 10:40]
    >>> corner.shape, np.asarray(corner).dtype.name
    ((20, 30), 'float32')
    """

    read: Reader
    stored_shape: tuple[int, ...] = ()  # as the format's own library reports it, length-1 axes included
    stored_dtype: str = ""
    nodata: float | None = None
    nodata_given: bool = False  # by the user
    # A thumbnail takes an engine, which lies above this package. floatscope/__init__.py sets it.
    as_html: ClassVar[Callable[["Dataset"], str | None]] = lambda _: None

    def source(self) -> ArraySource:
        sample = functools.partial(windows, self.header, self.read)
        inspect = functools.partial(fill_hint, sample, self.unvouched_packing)
        return ArraySource(self.header, self.read, stored_dtype=self.stored_dtype, inspect=inspect)

    @functools.cached_property
    def by_pixel(self) -> "Dataset":
        """The same raster, for a chain whose steps ignore where their inputs lie."""
        return replace(self, header=replace(self.header, by_pixel=True))

    @property
    def shape(self) -> tuple[int, ...]:
        """The stack's axes, the rows, the columns, and any colour."""
        return self.header.shape

    def __getitem__(self, key: Any) -> Any:
        """Takes whole numbers, slices and `...`. A lone row, column or pixel comes at once, as an array."""
        header, read, rest = sliced(self.header, self._unpacker(), key)
        files = tuple(dict.fromkeys(filter(None, (self.path, *self.files))))  # no export may replace them
        facts = {name: getattr(self, name) for name in ("metadata", "stored_dtype", "nodata", "nodata_given")}
        part = Dataset(self.name, header, read, files=files, notes=self.notes, **facts)
        return np.asarray(part)[rest] if rest else part

    def _repr_html_(self) -> str | None:
        return Dataset.as_html(self)

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r} {self.shape}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        try:
            return self._all_values(dtype)
        finally:
            file_locks.let_go()

    def _all_values(self, dtype: DTypeLike | None) -> NDArray[Any]:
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
        """`nodata` is a stored value, before scale and offset; NaN says that no number stands for no data."""
        dataset = self
        if pixel_size is not None:
            dataset = replace(self, header=replace(self.header, grid=self.header.grid.resized(pixel_size)))
        if nodata is not None:
            if not isinstance(nodata, int | float | np.integer | np.floating):
                raise UsageError(f"The no-data value must be a number, not {nodata!r}.")
            read = self._unpacker()
            packings = tuple(replace(packing, missing=(nodata,)) for packing in read.packings)
            dataset = replace(
                dataset, read=replace(read, packings=packings), nodata=float(nodata), nodata_given=True
            )
        return dataset

    @property
    def unvouched_packing(self) -> Packing | None:
        """How a file's values are stored, if they could hold a fill that nobody has declared."""
        packings = self._unpacker().packings
        scalings = {(packing.scale, packing.offset) for packing in packings}
        vouched = not self.path or self.nodata_given or self.header.channels > 1 or len(scalings) > 1
        return None if vouched else packings[0]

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
    header = Descriptor(height, width, unnamed_axes(sizes), channels, read.dtype)
    dataset = Dataset(name, header, read, stored_shape=values.shape, stored_dtype=values.dtype.name)
    return dataset.override(nodata=nodata, pixel_size=pixel_size)


@functools.lru_cache(maxsize=8)
def stand_in(shape: tuple[int, ...], dtype: DTypeLike, *, name: str, colour: bool) -> Dataset:
    """What `from_array` would make of an array that lies elsewhere. Its own values are zeros."""
    return from_array(np.broadcast_to(np.zeros((), dtype), shape), name=name, colour=colour)


def unnamed_axes(sizes: Sequence[int]) -> tuple[Axis, ...]:
    """The stack of an array that does not say what its leading axes are."""
    return tuple(Axis("layer" if len(sizes) == 1 else f"axis {i}", size) for i, size in enumerate(sizes))
