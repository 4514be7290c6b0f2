"""Reads a raster on another grid: exactly where the lattices agree, and else interpolated.

A pixel's value never depends on the region that is asked for, so tiles and workers agree bit for bit.
"""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Affine, Descriptor, Floats, Reader

from .coordinates import Doubles
from .correspondence import Correspondence

FINER = 1.5  # from so many of the input's pixels to one of the grid's, they are averaged
_BLOCK_VALUES = 2**18  # of the input, or points, that are worked on at a time
_MAX_POINTS = 32  # along each side of a pixel that is averaged and is not upright
_ON_CENTRE = 1e-6  # of a pixel
_Read = Callable[[int, range, range], Floats]


@dataclass(frozen=True)
class _Endless:
    """A raster that has no data beyond its edges, or that repeats along its rows."""

    read: Reader
    header: Descriptor
    period: int

    def __call__(self, layer: int, rows: range, columns: range) -> Floats:
        """Both may run backwards."""
        if rows.step < 0 or columns.step < 0:
            down, across = (1 if one.step > 0 else -1 for one in (rows, columns))
            return self(layer, rows[::down], columns[::across])[::down, ::across]
        header = self.header
        down_place, own_rows = _within(rows, 0, header.height)
        place, own = _within(columns, 0, header.width)
        if (down_place, place) == (slice(0, len(rows)), slice(0, len(columns))):
            return self.read(layer, own_rows, own)
        values = np.full((len(rows), len(columns), header.channels), np.nan, header.dtype)
        turns = range(columns[0] // self.period - 1, columns[-1] // self.period + 1) if self.period else ()
        for turn in (*(turn for turn in turns if turn), 0):  # its own longitudes come last, and stand
            place, own = _within(columns, turn * self.period, header.width)
            if place.stop > place.start and down_place.stop > down_place.start:
                values[down_place, place] = self.read(layer, own_rows, own)
        return values


def _within(wanted: range, start: int, size: int) -> tuple[slice, slice]:
    """Which of the `wanted` pixels a raster has that begins at `start`, and which of its own those are."""
    place = slice(
        *(len(range(wanted.start, min(edge, wanted.stop), wanted.step)) for edge in (start, start + size))
    )
    inside = wanted[place] or range(start, start + 1)
    return place, slice(inside[0] - start, min(inside[-1] + wanted.step - start, size), wanted.step)


def is_exact(found: Correspondence) -> bool:
    return isinstance(found.locate, Affine) and found.locate.on_lattice(1, 0) is not None


def resampled(read: Reader, header: Descriptor, found: Correspondence) -> Reader:
    """`read` and `header` are the input's."""
    endless = _Endless(read, header, found.period)
    if not is_exact(found):
        return _Interpolated(endless, found)
    assert isinstance(found.locate, Affine)
    a, b, c, d, e, f = map(int, found.locate)

    def moved(wanted: slice, sign: int, shift: int) -> range:
        first = shift - (sign < 0)
        return range(sign * wanted.start + first, sign * wanted.stop + first, sign * wanted.step)

    def exactly(layer: int, rows: slice, columns: slice) -> Floats:
        if a:
            return endless(layer, moved(rows, e, f), moved(columns, a, c))
        return endless(layer, moved(columns, d, f), moved(rows, b, c)).swapaxes(0, 1)

    return exactly


class _Interpolated:
    """Bilinear, or the mean over a pixel's area where the input is finer. Holes have no weight, and a pixel
    has no data where its centre falls into one; or, if it is a mean, where it covers nothing else."""

    def __init__(self, endless: _Endless, found: Correspondence) -> None:
        self._endless, self._found, locate = endless, found, found.locate
        self._upright = locate if isinstance(locate, Affine) and not (locate.b or locate.d) else None

        @functools.lru_cache(maxsize=8)  # a stack asks for the same pixels in each layer
        def located(rows: range, columns: range, x: float, y: float) -> tuple[Doubles, Doubles]:
            return locate(*np.meshgrid(np.add(columns, x), np.add(rows, y)))

        self._located = located

    def __call__(self, layer: int, rows: slice, columns: slice) -> Floats:
        down, across = (range(one.start, one.stop, one.step) for one in (rows, columns))
        header, steps = self._endless.header, self._found.steps
        preview = max(rows.step, columns.step)
        stride = 2 ** max(0, math.floor(math.log2(preview * min(steps)))) if preview > 1 else 1
        side = max(1, int(math.sqrt(_BLOCK_VALUES) / max(1, preview * max(steps) / stride)))
        wide = side * 8 if self._upright else side  # most files are quickest to read along their rows
        values = np.empty((len(down), len(across), header.channels), header.dtype)
        for top, left in itertools.product(range(0, len(down), side), range(0, len(across), wide)):
            block = layer, down[top : top + side], across[left : left + wide]
            with np.errstate(all="ignore"):
                if preview > 1:
                    found = self._at(layer, *self._located(*block[1:], 0.5, 0.5), stride)
                else:
                    found = self._separably(*block) if self._upright else self._by_points(*block)
            values[top : top + side, left : left + wide] = found
        return values

    def _separably(self, layer: int, rows: range, columns: range) -> Doubles:
        assert self._upright
        a, _, c, _, e, f = self._upright
        down, across = _Taps(rows, e, f), _Taps(columns, a, c)
        inside = self._covers(across.centres[np.newaxis], down.centres[:, np.newaxis])
        if not inside.any():
            return np.array(np.nan)
        given = self._endless(layer, down.span, across.span)
        valid = ~np.isnan(given)
        total, weight = (across(down(one, 0), 1) for one in (np.where(valid, given, 0), valid))
        weight[~inside] = np.nan
        if max(abs(a), abs(e)) < FINER:
            weight[~valid[down.nearest][:, across.nearest]] = np.nan
        return total / weight

    def _by_points(self, layer: int, rows: range, columns: range) -> Doubles:
        centres = self._located(rows, columns, 0.5, 0.5)
        if max(self._found.steps) < FINER:
            return self._at(layer, *centres)
        counts = (min(_MAX_POINTS, math.ceil(step - _ON_CENTRE)) for step in self._found.steps)
        total, weight = np.zeros((2, len(rows), len(columns), self._endless.header.channels))
        read = functools.lru_cache(maxsize=4)(self._endless)
        for x, y in itertools.product(*((np.arange(count) + 0.5) / count for count in counts)):
            values = self._at(layer, *self._located(rows, columns, x, y), read=read)
            total += np.where(np.isnan(values), 0, values)
            weight += ~np.isnan(values)
        weight[~self._covers(*centres)] = np.nan
        return np.asarray(total / weight)

    def _covers(self, x: Doubles, y: Doubles) -> NDArray[np.bool_]:
        header, period = self._endless.header, self._endless.period
        x = x % period if period else x
        return (x >= 0) & (x < header.width) & (y >= 0) & (y < header.height)

    def _at(self, layer: int, x: Doubles, y: Doubles, stride: int = 1, read: _Read | None = None) -> Doubles:
        """Bilinear among every `stride`th pixel."""
        values = np.full((*x.shape, self._endless.header.channels), np.nan)
        if not (inside := self._covers(x, y)).any():
            return values
        (left, across), (top, down) = (_split((one[inside] - 0.5) / stride) for one in (x, y))
        # In whole cells, so that points close by are served by the same read.
        rows, columns = (range(one.min() // 64 * 64, (one.max() + 65) // 64 * 64) for one in (top, left))
        wanted = (range(one.start * stride, one.stop * stride, stride) for one in (rows, columns))
        given = (read or self._endless)(layer, *wanted)
        top, left = top - rows.start, left - columns.start
        total, weight = np.zeros((2, len(top), given.shape[2]))
        for below, right in itertools.product((0, 1), repeat=2):
            share = ((down if below else 1 - down) * (across if right else 1 - across))[:, np.newaxis]
            near = given[top + below, left + right]
            share = share * ~np.isnan(near)
            total += np.where(share > 0, share * near, 0)
            weight += share
        if stride == 1:
            weight[np.isnan(given[top + (down >= 0.5), left + (across >= 0.5)])] = np.nan
        values[inside] = total / weight
        return values


def _split(positions: Doubles) -> tuple[NDArray[np.intp], Doubles]:
    """The pixel before each position, and how far beyond that pixel it lies."""
    before = np.floor(positions + _ON_CENTRE)
    share = positions - before
    return before.astype(np.intp), np.where(share < _ON_CENTRE, 0, share)


class _Taps:
    """Along one axis, which of the input's pixels each of the grid's is made of, and with what weights."""

    def __init__(self, pixels: range, scale: float, shift: float) -> None:
        self.centres, reach = np.add(pixels, 0.5) * scale + shift, abs(scale) / 2
        if abs(scale) < FINER:
            first, share = _split(self.centres - 0.5)
            self._weights = np.stack([1 - share, share])
        else:
            first = np.floor(self.centres - reach).astype(np.intp)
            edges = first + np.arange(math.ceil(2 * reach) + 2)[:, np.newaxis]
            self._weights = np.diff(edges.clip(self.centres - reach, self.centres + reach), axis=0)
            self._weights[self._weights < _ON_CENTRE] = 0
        self.span = range(first.min(), first.max() + len(self._weights))
        self._first = first - self.span.start
        self.nearest = self._first + (self._weights[1] >= 0.5)

    def __call__(self, values: np.ndarray, axis: int) -> Doubles:
        total = np.zeros([len(self._first) if one == axis else size for one, size in enumerate(values.shape)])
        for tap, weights in enumerate(self._weights):
            weights = weights.reshape(-1, *[1] * (2 - axis))
            np.add(total, weights * values.take(self._first + tap, axis), out=total, where=weights > 0)
        return total
