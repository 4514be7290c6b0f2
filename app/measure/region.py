"""The statistics of an area, in bounded memory."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Floats, Region, Summary

from .shapes import Pixel, Pixels, Read

Doubles = NDArray[np.float64]
HELD_VALUES = 2**23  # a median of more takes further scans
_SIGN = np.uint64(1 << 63)


@dataclass(frozen=True)
class Figures:
    """Of the finite values. The standard deviation is the population's, as NumPy's is."""

    summary: Summary
    sum: float
    median: float


def figures(read: Read, area: Pixels) -> Figures:
    """All the channels that `read` gives count together."""

    def tiles() -> Iterator[Doubles]:
        for tile in area.tiles():
            values, inside = read(tile), area.inside(tile)
            with np.errstate(invalid="ignore"):  # a signalling NaN
                doubles = (values if inside.all() else values[inside]).astype(np.float64)
            yield doubles.ravel()

    summary, sums, held = Summary(), [], list[Doubles]()
    for values in tiles():
        finite, holes = values[np.isfinite(values)], int(np.isnan(values).sum())
        with np.errstate(over="ignore", invalid="ignore"):
            moments = (finite.min(), finite.max(), finite.mean(), finite.std()) if finite.size else ()
            sums.append(finite.sum())
            # As NumPy's numbers, which overflow to infinity where Python's would raise.
            summary = summary.merged(Summary(finite.size, holes, values.size - finite.size - holes, *moments))
        held = [*held, finite] if summary.count <= HELD_VALUES else []
    if not summary.count:
        return Figures(summary, 0.0, math.nan)
    middle = ((summary.count - 1) // 2, summary.count // 2)
    if held:
        low, high = np.partition(np.concatenate(held), middle)[list(middle)]
    else:
        found = {rank: _ranked(tiles, rank) for rank in set(middle)}
        low, high = (found[rank] for rank in middle)
    with np.errstate(over="ignore", invalid="ignore"):
        return Figures(summary, float(np.sum(sums)), float(low if low == high else low / 2 + high / 2))


def less_background(read: Read, aperture: Pixels, annulus: Pixels) -> tuple[float, float]:
    """The background of a value, which is the annulus's median, and the aperture's sum less that of each.

    Each channel has its own background, and their sums are added. NaN where an annulus has no finite value.
    """
    count, background, net = 0, 0.0, 0.0
    corner = next(aperture.tiles())
    for channel in range(read(Pixel(corner.left, corner.top).bounds).shape[2]):
        alone = partial(_channel, read, channel)
        inside, level = figures(alone, aperture), figures(alone, annulus).median
        count += inside.summary.count
        background += (level - background) * (inside.summary.count / count if count else 1)
        net += inside.sum - inside.summary.count * level
    return background, net


def _channel(read: Read, channel: int, region: Region) -> Floats:
    return read(region)[..., channel : channel + 1]


def _ranked(tiles: Callable[[], Iterator[Doubles]], rank: int) -> float:
    """Narrows down the value's bits, 16 a scan, until the candidates fit in memory or are all the same."""
    prefix = 0

    def candidates(known: int) -> Iterator[NDArray[np.uint64]]:
        for values in tiles():
            bits = values[np.isfinite(values)].view(np.uint64)
            keys = np.where(bits & _SIGN, ~bits, bits | _SIGN)  # these rise with the values
            yield keys[keys >> np.uint64(64 - known) == prefix] if known else keys

    for known in range(0, 64, 16):
        counts = np.zeros(65536, np.int64)
        for keys in candidates(known):
            counts += np.bincount((keys >> np.uint64(48 - known)).astype(np.uint16), minlength=65536)
        digit = int(np.searchsorted(np.cumsum(counts), rank, side="right"))
        prefix, rank = prefix << 16 | digit, rank - int(counts[:digit].sum())
        if known < 48 and counts[digit] <= HELD_VALUES:
            prefix = int(np.partition(np.concatenate(list(candidates(known + 16))), rank)[rank])
            break
    key = np.uint64(prefix)
    return float((key ^ _SIGN if key & _SIGN else ~key).view(np.float64))
