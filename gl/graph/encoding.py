"""How float32 comes to hold wider values."""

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
    spread: float = field(default=0.0, compare=False)  # of the true values that the offset was chosen for

    def store(self, true: Any) -> Any:
        return true if self == PLAIN else (true - self.offset) / self.scale

    def restore(self, stored: Any) -> Any:
        return stored if self == PLAIN else np.asarray(stored, np.float64) * self.scale + self.offset


PLAIN = Encoding()
