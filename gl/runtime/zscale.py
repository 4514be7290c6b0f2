"""IRAF's zscale, with the defaults of astropy.visualization.ZScaleInterval."""

import math

import numpy as np
from numpy.typing import NDArray

_SAMPLES, _CONTRAST, _SIGMAS, _ROUNDS = 1000, 0.25, 2.5, 5


def ranks(count: int) -> NDArray[np.int64]:
    """Which of the finite values to sample."""
    return np.arange(0, count, max(1, count // _SAMPLES))[:_SAMPLES]


def limits(sample: NDArray[np.float32]) -> tuple[float, float]:
    """Fits a line to the sorted sample, less its outliers, and spans the median by that slope."""
    values = np.sort(sample).astype(np.float64)
    count = len(values)
    if not count:
        return math.nan, math.nan
    rank, enough = np.arange(count), max(5, count // 2)
    kept, slope = np.ones(count, bool), 0.0
    for _ in range(_ROUNDS):
        before = int(kept.sum())
        if before < enough:
            break
        slope, start = np.polyfit(rank[kept], values[kept], 1)
        residue = values - (start + slope * rank)
        rejected = ~kept | (np.abs(residue) > _SIGMAS * residue[kept].std())
        kept = np.convolve(rejected, np.ones(max(1, count // 100)), mode="same") == 0
        if kept.sum() >= before:
            break
    if kept.sum() < enough:
        return float(values[0]), float(values[-1])
    middle, median, slope = (count - 1) // 2, np.median(values), slope / _CONTRAST
    return float(max(values[0], median - (middle - 1) * slope)), float(
        min(values[-1], median + (count - middle) * slope)
    )
