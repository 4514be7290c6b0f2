"""A reference's result in about a kilobyte, and the comparison of a device's result with it."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PICKS = 96  # values that are kept as they are
_GROUPS = 127  # every value counts in the mean of one; a prime, so that no row or work group falls into one


@dataclass(frozen=True, eq=False)
class Known:
    shape: tuple[int, ...]
    tolerance: float  # for any one value
    base: float  # is taken from the values, so that float32 can hold their detail
    holes: int  # a checksum of where NaN and each infinity lie
    bits: int  # a checksum of the other values, which counts only where the tolerance is 0
    numbers: NDArray[np.float32]  # the picks, then the groups' means
    undecided: NDArray[np.int32]  # positions where rounding may give either of two answers, as on an edge

    @classmethod
    def of(cls, values: NDArray[Any], tolerance: float, undecided: NDArray[np.int32], base: float) -> "Known":
        flat = values.astype(np.float64).ravel() - base
        flat[undecided] = 0
        kinds = np.select([np.isnan(flat), flat == np.inf, flat == -np.inf], [1, 2, 3]).astype(np.uint8)
        flat = np.where(kinds, 0, flat) + 0.0  # and −0 becomes 0
        group = np.arange(flat.size) % _GROUPS
        numbers = np.concatenate([flat[_picks(flat.size)], np.bincount(group, flat) / np.bincount(group)])
        with np.errstate(over="ignore"):
            checksums = zlib.crc32(kinds.tobytes()), zlib.crc32(flat.astype("<f4").tobytes())
            return cls(values.shape, tolerance, base, *checksums, numbers.astype(np.float32), undecided)

    def fault_of(self, values: NDArray[Any]) -> str:
        """What is wrong with a result, or nothing."""
        if values.shape != self.shape:
            return f"the shape is {values.shape}, and should be {self.shape}"
        found = Known.of(values, self.tolerance, self.undecided, self.base)
        apart = np.abs(found.numbers.astype(np.float64) - self.numbers)
        wrong = apart > self.tolerance + np.spacing(np.abs(self.numbers))
        picks = _picks(values.size)
        if found.holes != self.holes:
            return "holes or infinities are in the wrong places"
        if wrong[: len(picks)].any():
            worst = apart[: len(picks)].argmax()
            place = ", ".join(map(str, np.unravel_index(picks[worst], self.shape)))
            digits = 15 if self.base else 8
            got, due = (f"{float(one.numbers[worst]) + self.base:.{digits}g}" for one in (found, self))
            return f"the value at [{place}] is {got}, and should be {due} ± {self.tolerance:.1g}"
        if wrong.any():
            return f"some values are off by at least {apart.max():.2g}, where {self.tolerance:.1g} is allowed"
        return "some values are not exact" if not self.tolerance and found.bits != self.bits else ""


def _picks(size: int) -> NDArray[np.int64]:
    count = min(size, _PICKS)
    return np.arange(count) * (size - 1) // max(1, count - 1)
