"""How float32 comes to hold wider values."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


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
