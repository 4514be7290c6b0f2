"""Where a raster is lowest or highest, and where and how much two rasters differ."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from floatscope.gl import Floats, Region

from .shapes import Area, Pixel, Read


class Extreme(NamedTuple):
    value: np.floating[Any]
    pixel: Pixel


@dataclass(frozen=True)
class Discrepancy:
    """Over the values that are finite in both rasters."""

    count: int
    unmatched: int  # values that are finite in only one
    rmse: float
    largest: Extreme | None


def extreme(read: Read, region: Region, *, highest: bool) -> Extreme | None:
    """Of the finite values; of several equal ones, the first in row order."""
    sign = 1 if highest else -1
    found = _first_highest([_highest(sign * read(tile), tile) for tile in Area(region).tiles()])
    return found and Extreme(sign * found.value, found.pixel)


def discrepancy(first: Read, second: Read, region: Region) -> Discrepancy:
    count, unmatched, norms, peaks = 0, 0, [], []
    for tile in Area(region).tiles():
        one, other = np.broadcast_arrays(first(tile), second(tile))
        with np.errstate(invalid="ignore", over="ignore"):
            errors = np.abs(np.subtract(one, other, dtype=np.float64))
        finite = errors[np.isfinite(errors)]
        count += finite.size
        unmatched += int((np.isfinite(one) != np.isfinite(other)).sum())
        peaks.append(peak := _highest(errors, tile))
        if peak and peak.value:  # scaled, so that the squares neither overflow nor vanish
            norms.append(float(peak.value) * math.sqrt(np.square(finite / peak.value).sum()))
    rmse = math.hypot(*norms) / math.sqrt(count) if count else math.nan
    return Discrepancy(count, unmatched, rmse, _first_highest(peaks))


def _highest(values: Floats, tile: Region) -> Extreme | None:
    row, column, channel = np.unravel_index(
        np.argmax(np.where(np.isfinite(values), values, -np.inf)), values.shape
    )
    value = values[row, column, channel]
    return Extreme(value, Pixel(tile.left + int(column), tile.top + int(row))) if np.isfinite(value) else None


def _first_highest(found: list[Extreme | None]) -> Extreme | None:
    return min(filter(None, found), key=lambda one: (-one.value, one.pixel[::-1]), default=None)
