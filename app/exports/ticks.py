"""Round numbers with which to label a scale."""

import math

import numpy as np
from numpy.typing import NDArray

_CLEAR = 0.04  # of the scale's length, between an end and the next tick


def roundest(low: float, value: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits, and among those the nearest to `value`."""
    if low <= 0 <= high:
        return 0.0
    if not 1e-300 < high - low < 1e306:
        return value
    exponent = math.ceil(math.log10(high - low))
    candidates = (_multiple(round(value / step), step) for step in _steps(exponent)[::-1])
    return next((one for one in candidates if low <= one <= high), value)


def along(values: NDArray[np.float64]) -> list[tuple[float, float]]:
    """(place from 0 to 1, value) of both ends and of round values between them.

    `values` are those at evenly spaced places. A linear scale gets one step, any other a tick a quarter.
    """
    low, high = float(values[0]), float(values[-1])
    if not 1e-300 < high - low < 1e306:
        return [(place, value) for place, value in ((0.0, low), (1.0, high)) if math.isfinite(value)]
    places = np.linspace(0, 1, len(values))
    if np.abs(values - np.linspace(low, high, len(values))).max() < (high - low) / 100:
        least = (high - low) / 7
        step = next(one for one in _steps(math.ceil(math.log10(least))) if one >= least)
        inner = [
            _multiple(count, step) for count in range(math.ceil(low / step), math.floor(high / step) + 1)
        ]
    else:
        spans = (np.interp([at - 0.1, at, at + 0.1], places, values).tolist() for at in (0.25, 0.5, 0.75))
        inner = sorted({roundest(*span) for span in spans})
    placed = zip(np.interp(inner, values, places).tolist(), inner, strict=True)
    return [(0.0, low), *(tick for tick in placed if _CLEAR < tick[0] < 1 - _CLEAR), (1.0, high)]


def _steps(exponent: int) -> list[float]:
    """A tenth of 10^exponent, a fifth, a half and the whole."""
    return [float(f"{digits}e{exponent - 1}") for digits in (1, 2, 5, 10)]


def _multiple(count: int, step: float) -> float:
    """0.3, where 3 × 0.1 is 0.30000000000000004."""
    return round(count * step, 1 - math.floor(math.log10(step)))
