"""From the numbers that a file stores to physical values, with NaN for no data."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FLOAT32_MAX, Floats

# Like a Reader, but it gives values as stored: of any real type, perhaps masked, with or without the channel
# axis. A writeable result is the caller's to change; anything kept or shared must be read-only.
Fetch = Callable[[int, slice, slice], NDArray[Any]]


@dataclass(frozen=True)
class Packing:
    """How stored numbers stand for physical ones. `missing` and `valid` apply before scale and offset."""

    missing: tuple[float, ...] = ()
    scale: float = 1.0
    offset: float = 0.0
    valid: tuple[float, float] | None = None

    def physical_dtype(self, stored: np.dtype[Any]) -> np.dtype[Any]:
        """float32, unless that would blur values which the stored type tells apart."""
        if stored.kind == "f":
            wide = stored.itemsize > 4 or self.offset != 0
        else:
            wide = stored.itemsize > 2 or abs(self.offset) > 2**17 * abs(self.scale)
        return np.dtype(np.float64 if wide or not 1e-30 < abs(self.scale) < 1e30 else np.float32)

    def unpack(self, stored: NDArray[Any], dtype: np.dtype[Any]) -> Floats:
        """Physical values, which may take the place of a writeable `stored`."""
        holes = []
        if type(stored) is not np.ndarray:
            holes.append(np.ma.getmaskarray(stored))
            stored = np.asarray(stored)
        with np.errstate(all="ignore"):  # signalling NaNs, and values beyond the type's range
            holes += [hole for value in self.missing if (hole := _equal(stored, value)) is not None]
            if self.valid:
                holes.append((stored < self.valid[0]) | (stored > self.valid[1]))
            holes = [hole for hole in holes if hole.any()]
            if (self.scale, self.offset) != (1, 0):
                stored = self._scaled(stored, dtype)
            if stored.dtype == dtype and not holes:
                return stored
            values: Floats = stored.astype(dtype, copy=not stored.flags.writeable)
        for hole in holes:
            np.copyto(values, np.nan, where=hole)
        return values

    def _scaled(self, stored: NDArray[Any], dtype: np.dtype[Any]) -> Floats:
        """Computed in float64, a piece at a time, which spares a float64 copy of the whole."""
        values = np.empty(stored.shape, dtype)
        with np.nditer(
            [stored, values],
            ["buffered", "external_loop", "zerosize_ok"],
            [["readonly"], ["writeonly"]],
            [np.float64, np.float64],
            casting="unsafe",
            buffersize=1 << 15,
        ) as pieces:
            for given, scaled in pieces:
                np.multiply(given, self.scale, out=scaled)
                np.add(scaled, self.offset, out=scaled)
        return values


def _equal(stored: NDArray[Any], value: float) -> NDArray[np.bool_] | None:
    """Where `stored` holds a no-data value, compared in the stored type. None if it cannot hold it."""
    found: NDArray[np.bool_] | None = None
    if stored.dtype.kind != "f":
        if math.isfinite(value) and value == int(value):
            found = (stored.view(np.uint8) if stored.dtype.kind == "b" else stored) == int(value)
    elif limit := _rounded_limit(value, stored.dtype):
        found = (np.abs(stored / limit - 1) < 1e-5) | (stored == stored.dtype.type(value))
    elif math.isinf(value) or np.isfinite(stored.dtype.type(value)):
        found = stored == stored.dtype.type(value)
    return found


def _rounded_limit(value: float, dtype: np.dtype[Any]) -> float | None:
    """The limit of a float type that `value` stands for. Files give it to as few as two digits: -3.4e38."""
    limits = {4: (FLOAT32_MAX,), 8: (FLOAT32_MAX, sys.float_info.max)}.get(dtype.itemsize, ())
    return next((math.copysign(one, value) for one in limits if abs(abs(value) / one - 1) < 5e-3), None)


@dataclass(frozen=True)
class Unpacker:
    """The Reader over stored values."""

    fetch: Fetch
    packings: tuple[Packing, ...]  # one for all layers, or one a layer
    dtype: np.dtype[Any]
    fetch_all: Callable[[], NDArray[Any]] | None = None  # every layer in one array, which saves a copy

    @classmethod
    def of(cls, fetch: Fetch, stored: np.dtype[Any], packings: tuple[Packing, ...]) -> "Unpacker":
        return cls(fetch, packings, np.result_type(*{packing.physical_dtype(stored) for packing in packings}))

    def __call__(self, layer: int, rows: slice, columns: slice) -> Floats:
        packing = self.packings[layer % len(self.packings)]
        values = packing.unpack(self.fetch(layer, rows, columns), self.dtype)
        return values if values.ndim == 3 else values[..., np.newaxis]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view through which `array` cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view
