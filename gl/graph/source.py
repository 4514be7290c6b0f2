"""Where the engine gets its pixels, and how float32 comes to hold wider values."""

import functools
import math
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..errors import FloatscopeError
from ..geometry import Extent, Region
from ..work import Work

Floats = NDArray[np.floating[Any]]
# (engine, target, level): fills the target's part with stored values. Any tile must agree with the whole.
Draw = Callable[[Any, Image, int], Work[None]]


@dataclass(frozen=True)
class Encoding:
    """A true value is `offset + scale · stored`."""

    offset: float = 0.0
    scale: float = 1.0  # a power of two
    spread: float = field(default=0.0, compare=False)  # of the source's true values, where there is an offset
    lossy: bool = field(default=False, compare=False)  # the values span more than float32 can

    def store(self, true: Any) -> Any:
        return true if self == PLAIN else (true - self.offset) / self.scale

    def restore(self, stored: Any) -> Any:
        return stored if self == PLAIN else np.asarray(stored, np.float64) * self.scale + self.offset


PLAIN = Encoding()


@dataclass(frozen=True)
class Ground:
    """How pixels lie on the ground, for stages that measure slopes and directions."""

    pixel_size: tuple[float, float] = (1.0, 1.0)  # on a grid in degrees, in metres at the equator
    bottom_up: bool = False
    latitude: tuple[float, float] | None = (
        None  # on a grid in degrees: of row 0's centre, and from row to row
    )


@dataclass(frozen=True, eq=False)
class Source:
    """Results are cached by a source's identity, so its values must never change."""

    extent: Extent
    # (layer, rows, columns) -> (row, column, channel), NaN for no data. A step above 1 asks for a preview.
    read: Callable[[int, slice, slice], Floats]
    wide: bool = False  # the values are float64
    ground: Ground = Ground()
    resident: bool = False  # keep it on the device, also for a plan that keeps nothing else
    draw: Draw | None = None  # used in place of `read`
    given_encoding: Encoding | None = None  # spares looking at the values
    key: bytes = field(default_factory=lambda: uuid.uuid4().bytes, init=False)

    @functools.cached_property
    def encoding(self) -> Encoding:
        return self.given_encoding or (encoding_of(self._samples()) if self.wide else PLAIN)

    def key_at(self, level: int) -> bytes:
        return self.key + bytes([level])

    def stored(self, layer: int, region: Region, level: int) -> Floats:
        """A region of one level, as the engine stores it."""
        full = region.enlarged(level).within(self.extent.region())
        values = self.read(
            layer, slice(full.top, full.bottom, 2**level), slice(full.left, full.right, 2**level)
        )
        if not self.wide:
            return values
        try:
            with np.errstate(over="raise", invalid="ignore", under="ignore"):
                return np.asarray(self.encoding.store(values), np.float32)
        except FloatingPointError:
            far = values.flat[np.argmax(np.where(np.isfinite(values), np.abs(values), 0))]
            raise FloatscopeError(
                f"The value {far:.17g} lies too far from the rest for float32. "
                "If it marks no data, give it as --nodata."
            ) from None

    def _samples(self) -> Iterator[Floats]:
        """All of a small source; windows spread over a large one."""
        extent = self.extent
        whole = extent.width * extent.height * extent.layers <= 2**25

        def spans(size: int, length: int) -> list[slice]:
            starts = {round(part * max(0, size - length) / 3) for part in range(4)}
            return (
                [slice(0, size, 1)]
                if whole
                else [slice(at, min(size, at + length), 1) for at in sorted(starts)]
            )

        for layers in spans(extent.layers, 1):
            for layer in range(layers.start, layers.stop):
                for rows in spans(extent.height, 256):
                    yield from (self.read(layer, rows, columns) for columns in spans(extent.width, 256))


def encoding_of(samples: Iterable[Floats]) -> Encoding:
    low, high, typical = math.inf, -math.inf, 0.0
    for values in samples:
        finite = np.isfinite(values)
        low = min(low, float(values.min(where=finite, initial=math.inf)))
        high = max(high, float(values.max(where=finite, initial=-math.inf)))
        few = np.abs(values[:: -(-len(values) // 64)])
        if (few := few[np.isfinite(few) & (few > 0)]).size:
            typical = max(typical, float(np.quantile(few, 0.5, method="lower")))
    if low > high:
        return PLAIN
    offset, spread = 0.0, high - low
    # Within a factor of two of each other, every value gains digits from the offset and none loses any.
    if spread <= min(abs(low), abs(high)):
        grain = math.ldexp(0.5, math.frexp(spread)[1])
        offset = round((low + spread / 2) / grain) * grain if spread else low
    largest = max(abs(low - offset), abs(high - offset))
    scale = 1.0
    if largest > float(np.finfo(np.float32).max) or 0 < largest < 1e-30:
        scale = math.ldexp(1.0, max(-1022, math.frexp(largest)[1] - 60))
    return Encoding(offset, scale, spread, lossy=scale > 1 and 0 < typical / scale < 1e-30)
