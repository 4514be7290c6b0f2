"""Round numbers with which to label a scale."""

import math
from collections.abc import Sequence
from itertools import pairwise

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


def along(values: NDArray[np.float64], most: int = 8) -> list[tuple[float, float]]:
    """(place from 0 to 1, value), where `values` are those at evenly spaced places.

    A linear scale gets up to `most` multiples of one round step. Any other gets its ends, and a round value
    near each quarter.
    """
    low, high = float(values[0]), float(values[-1])
    if not 1e-300 < high - low < 1e306:
        ends = ((0.5, low),) if low == high else ((0.0, low), (1.0, high))
        return [(place, value) for place, value in ends if math.isfinite(value)]
    places = np.linspace(0, 1, len(values))
    if is_linear(values):
        least, slack = (high - low) / max(2, most - 1), (high - low) * 1e-6  # float32 may have moved an end
        steps = _steps(math.ceil(math.log10(least)))
        fitting = [_multiples(low - slack, high + slack, step) for step in steps]
        fewest = min((one for one in fitting if len(one) > 1), key=len)
        chosen = next((one for one in fitting if 1 < len(one) <= most), fewest)
        return [(min(max((value - low) / (high - low), 0.0), 1.0), value) for value in chosen]
    spans = (np.interp([at - 0.1, at, at + 0.1], places, values).tolist() for at in (0.25, 0.5, 0.75))
    inner = sorted({roundest(*span) for span in spans})
    placed = zip(np.interp(inner, values, places).tolist(), inner, strict=True)
    return [(0.0, low), *(tick for tick in placed if _CLEAR < tick[0] < 1 - _CLEAR), (1.0, high)]


def is_linear(values: NDArray[np.float64]) -> bool:
    even = np.linspace(values[0], values[-1], len(values))
    return bool(np.abs(values - even).max() < (values[-1] - values[0]) / 100)


def with_room(labels: Sequence[tuple[float, float]], gap: float) -> range:
    """Every nth of the labels that start and stop here, so that they stay `gap` apart and evenly spaced."""
    for stride in range(1, len(labels)):
        if all(a[1] + gap < b[0] for a, b in pairwise(labels[::stride])):
            return range(0, len(labels), stride)
    return range(min(1, len(labels)))


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [_multiple(count, step) for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _steps(exponent: int) -> list[float]:
    """A tenth of 10^exponent, a fifth, a half and the whole."""
    return [float(f"{digits}e{exponent - 1}") for digits in (1, 2, 5, 10)]


def _multiple(count: int, step: float) -> float:
    """0.3, where 3 × 0.1 is 0.30000000000000004."""
    return round(count * step, 1 - math.floor(math.log10(step)))
