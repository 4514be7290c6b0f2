"""For the fragment back end, which has no atomics: planes are read back, and NumPy does the work."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.ledger import COMPUTE
from ..device.pool import Pool
from ..device.timing import Meter
from ..work import Work
from .sums import Intensities, Rule, Shapes

_BAND = 2**20  # pixels that are summed up at a time

Indices = NDArray[np.intp]


class HostObjects:
    def __init__(self, pool: Pool, meter: Meter) -> None:
        self._pool, self._timed = pool, partial(meter.spending, COMPUTE)

    def cost(self, pixels: int) -> float:
        return 1e-8 * pixels

    def scratch(self, width: int, height: int) -> int:
        return 0

    def label(self, image: Image, target: Image, rule: Rule) -> Work[int]:
        """It joins runs: stretches of a row. A column of background on each side keeps rows apart."""
        with self._timed("labelling"):
            values = self._read(image)
            inside = np.pad(values > np.float32(rule.level), ((0, 0), (1, 1)))
            borders = np.flatnonzero(np.diff(inside.ravel())) + 1
            starts, ends = borders[::2], borders[1::2]
        yield
        with self._timed("labelling"):
            firsts = _first_runs(len(starts), *_touching(starts, ends, inside.shape[1], int(rule.diagonal)))
            kept = np.bincount(firsts, ends - starts, len(starts)) >= rule.min_area
            numbers = np.zeros(len(borders) + 1, np.float32)
            numbers[1::2] = (np.cumsum(kept) * kept)[firsts]
            labels = np.repeat(numbers, np.diff(borders, prepend=0, append=inside.size))
            labels = np.where(np.isnan(values), values, labels.reshape(inside.shape)[:, 1:-1])
            target.write(self._pool, target.part.layers.start, labels[..., None])
        return int(np.count_nonzero(kept))

    def shapes(self, labels: Image, count: int) -> Work[Shapes]:
        numbers = np.pad(self._read(labels), 1)
        sums, bounds = np.zeros((9, count), np.int64), np.full((4, count), np.iinfo(np.intp).min)
        for index, y, x in _pixels(numbers[1:-1, 1:-1]):
            left, above, *diagonals = (
                numbers[y + 1 + down, x + 1 + across] != index + 1
                for across, down in ((-1, 0), (0, -1), (-1, -1), (1, -1))
            )
            terms = (1, x, y, x * x, y * y, x * y, 1 * left, 1 * above, sum(diagonals))
            for total, term in zip(sums, terms, strict=True):
                np.add.at(total, index, term)
            for bound, term in zip(bounds, (-x, -y, x, y), strict=True):
                np.maximum.at(bound, index, term)
            yield
        return Shapes(sums[0], sums[1:6], bounds * [[-1], [-1], [1], [1]], sums[6:])

    def intensities(self, labels: Image, values: Image, count: int) -> Work[Intensities]:
        given = self._read(values)
        numbers = np.where(np.isfinite(given), self._read(labels), 0)
        low, high = np.full(count, np.inf), np.full(count, -np.inf)
        counts, rises = np.zeros(count, np.int64), np.zeros((2, count))
        for index, y, x in _pixels(numbers):
            own = given[y, x].astype(np.float64)
            np.minimum.at(low, index, own)
            np.maximum.at(high, index, own)
            np.add.at(counts, index, 1)
            yield
        for index, y, x in _pixels(numbers):
            rise = given[y, x] - low[index]
            np.add.at(rises[0], index, rise)
            np.add.at(rises[1], index, rise**2)
            yield
        return Intensities(counts, low, high, rises)

    def _read(self, image: Image) -> NDArray[np.float32]:
        return image.read(self._pool)[0, :, :, 0]


def _touching(starts: Indices, ends: Indices, stride: int, reach: int) -> tuple[Indices, Indices]:
    """Pairs of a run and one in the row above it."""
    first = np.searchsorted(ends, starts - stride - reach, "right")
    counts = np.searchsorted(starts, ends - stride + reach) - first
    lower = np.repeat(np.arange(len(starts)), counts)
    return lower, np.arange(len(lower)) + (first + counts - np.cumsum(counts))[lower]


def _first_runs(count: int, a: Indices, b: Indices) -> Indices:
    """For each run, its object's first: union-find, for all pairs at once."""
    parents = np.arange(count)
    while len(a):
        np.minimum.at(parents, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(further := parents[parents], parents):
            parents = further
        a, b = parents[a], parents[b]
        a, b = a[a != b], b[a != b]
    return parents


def _pixels(labels: NDArray[np.float32]) -> Iterator[tuple[Indices, Indices, Indices]]:
    """Band by band: each labelled pixel's entry, row and column."""
    rows = max(1, _BAND // labels.shape[1])
    for top in range(0, len(labels), rows):
        y, x = np.nonzero(labels[top : top + rows] > 0)
        yield labels[top + y, x].astype(np.intp) - 1, top + y, x
