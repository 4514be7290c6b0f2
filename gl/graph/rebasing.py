"""Chooses the encoding of a source, and finds what values lose by it.

float32 keeps 24 bits of a value's distance from the offset. That flattens a population: values that lie close
together, apart from the rest, and far from the offset. One offset can serve one such population. A continuum
that float32 merely rounds loses nothing in this sense.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..language.parameter import FLOAT32_MAX
from .encoding import PLAIN, Encoding, Floats

Doubles = NDArray[np.float64]

TINY = 1e-25  # data that is all below this is scaled up, since a stage's products of it would underflow
_CHOOSING, _TELLING = (
    1e-5,
    1e-3,
)  # errors, as shares of a population's spread: that count, and that get a notice
_EVENLY, _AT_EACH_END = 4096, 256  # values in a sample
_LEAST = 16  # values that make a population
_EXACT = 2**24  # float32 holds every whole number up to this


class Loss(NamedTuple):
    error: float  # the largest
    value: float  # that suffers it

    def __str__(self) -> str:
        if self.error >= abs(self.value) > 0 and abs(self.value) < TINY:
            return f"Values near {self.value:.3g} are too small for float32, and may count as 0."
        return (
            f"float32 cannot hold all of these values: those near {self.value:.6g} change by up to "
            f"{self.error:.2g}. If some of them mark no data, give that value as --nodata."
        )


def _ends(flat: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(flat)), float(np.fmax.reduce(flat))


def sample_of(
    values: Any,
    ends: Callable[[Any], tuple[float, float]] = _ends,
    fetch: Callable[[Any], Floats] = np.asarray,
) -> Doubles:
    """Finite values, sorted: some from all over, and more of the lowest and highest, however rare.

    For another library's array, `ends` gives the extremes apart from NaN, and `fetch` makes a NumPy array.
    """
    flat = values.reshape(-1)
    low, high = ends(flat)
    if math.isinf(low) or math.isinf(high):
        return sample_of(finite, ends, fetch) if len(finite := flat[abs(flat) < math.inf]) else np.empty(0)
    if math.isnan(low):
        return np.empty(0)
    reach = high / 2**12 - low / 2**12
    parts = [_thinned(flat, _EVENLY)]
    if len(flat) > _EVENLY and reach:
        parts += [_thinned(flat[near], _AT_EACH_END) for near in (flat <= low + reach, flat >= high - reach)]
    return _sorted([*map(fetch, parts), np.array([low, high])])


def sizable(values: Floats) -> Doubles:
    """One finite value that needs no scaling, or none. For float32 that is as good as a sample."""
    with np.errstate(invalid="ignore"):  # a signalling NaN
        sizes = np.abs(values)
        found: Doubles = values[(sizes >= TINY) & (sizes < math.inf)][:1].astype(np.float64)
    return found


def merged(samples: Iterable[Doubles]) -> Doubles:
    """One sample of bounded size, whose ends are those of them all."""
    every = _sorted([np.empty(0), *samples])
    if every.size <= 4 * _EVENLY:
        return every
    return _sorted([every[:_AT_EACH_END], _thinned(every, 2 * _EVENLY), every[-_AT_EACH_END:]])


def encoding_for(sample: Doubles, *, rebase: bool = True) -> Encoding:
    """Values that are float32 already can gain nothing from an offset, so they do not `rebase`."""
    if not sample.size:
        return PLAIN
    low, high = float(sample[0]), float(sample[-1])
    # Within a factor of two of each other, every value gains digits from the offset and none loses any.
    close = rebase and high - low <= min(abs(low), abs(high))
    usual = _scaled(sample, _round_middle(low, high) if close else 0.0, high - low)
    lost = sample[_lost(sample, usual, _CHOOSING)] if rebase and usual.scale == 1 else sample[:0]
    if not lost.size:
        return usual
    centre = np.quantile(lost, 0.5, method="lower")
    bulk = lost[np.abs(lost - centre) <= abs(centre - usual.offset) / 64]
    middle, spread = _round_middle(float(bulk[0]), float(bulk[-1])), float(bulk[-1] - bulk[0])
    # An offset that is a float32 number keeps a fill of 0 exact. Halfway, two far whole numbers may both be.
    others = (float(np.float32(middle)), middle, float(round(low / 2 + high / 2)))
    return min(
        (usual, *(_scaled(sample, offset, spread) for offset in others)),
        key=lambda encoding: np.unique(sample[_lost(sample, encoding, _CHOOSING)]).size,
    )


def loss(values: Floats, known: Doubles, encoding: Encoding) -> Loss | None:
    """What storing these values costs, if that is worth telling. `known` is a sample of the whole source."""
    own = sample_of(values)
    if not own.size:
        return None
    if _are_whole(own) and max(own[-1] - encoding.offset, encoding.offset - own[0]) > _EXACT:
        own = _sorted([own, _thinned(values[_errors(values, encoding) > 0], _AT_EACH_END)])
    sample = _sorted([own, known])
    magnitudes = np.abs(sample[sample != encoding.offset] - encoding.offset)
    if magnitudes.size and magnitudes.max() / encoding.scale < TINY / 2:
        return Loss(float(magnitudes.max()), float(magnitudes.max()))
    typical = float(np.quantile(magnitudes, 0.5, method="lower")) if magnitudes.size else 0.0
    if encoding.scale > 1 and 0 < typical / encoding.scale < TINY:  # one huge value has set the scale
        return Loss(typical, typical)
    lost = np.intersect1d(own, sample[_lost(sample, encoding, _TELLING)])
    if not lost.size:
        return None
    errors = _errors(lost, encoding)
    return Loss(float(errors.max()), float(lost[errors.argmax()]))


def integer_loss(values: Floats) -> Loss | None:
    """What 64-bit integers may have lost in becoming these float64 values. The lowest of all is exact."""
    beyond = values[(np.abs(values) >= 2.0**53) & (values != -(2.0**63))]
    if not beyond.size:
        return None
    far = float(beyond[np.abs(beyond).argmax()])
    return Loss(math.ulp(far) / 2, far)


def _lost(sample: Doubles, encoding: Encoding, tolerance: float) -> NDArray[np.bool_]:
    """Which values of a sorted sample the encoding spoils."""
    errors = _errors(sample, encoding)
    if _are_whole(sample):  # counts and labels
        return errors > 0
    lost = np.zeros(sample.size, bool)
    if encoding.offset:  # it costs values that are much smaller than itself digits that float32 would keep
        lost = errors > np.maximum(np.abs(sample) * 2.0**-22, tolerance * encoding.spread)
    with np.errstate(over="ignore"):
        gaps, distances = np.diff(sample), np.abs(sample - encoding.offset)
        around = np.concatenate([[np.inf], gaps, [np.inf]])
        for share in (
            2.0**-3,
            2.0**-8,
            2.0**-12,
        ):  # of the distance: gaps that part populations, and their parts
            cuts = np.flatnonzero(gaps > share * np.maximum(distances[:-1], distances[1:])) + 1
            starts, stops = np.r_[0, cuts], np.r_[cuts, sample.size]
            for start, stop in np.stack([starts, stops], axis=1)[stops - starts >= _LEAST]:
                spread, quarter = sample[stop - 1] - sample[start], (stop - start) // 4
                # A plateau that varies only by float64's own rounding has no detail.
                varies = sample[stop - 1 - quarter] - sample[start + quarter] > 2.0**-46 * abs(sample[start])
                apart = min(around[start], around[stop]) > 8 * spread
                lost[start:stop] |= varies and apart and errors[start:stop].max() > tolerance * spread
    return lost


def _errors(values: Floats, encoding: Encoding) -> Doubles:
    with np.errstate(all="ignore"):
        stored = np.asarray(encoding.store(values), np.float32)
        errors: Doubles = np.abs(encoding.restore(stored) - values.astype(np.float64, copy=False))
    return errors


def _are_whole(sample: Doubles) -> bool:
    return max(-sample[0], sample[-1]) < 2.0**50 and bool((sample == np.rint(sample)).all())


def _round_middle(low: float, high: float) -> float:
    """With no more digits than the spread calls for."""
    grain = math.ldexp(0.5, math.frexp(high - low)[1])
    return round((low + (high - low) / 2) / grain) * grain if high > low else low


def _scaled(sample: Doubles, offset: float, spread: float) -> Encoding:
    largest = max(abs(float(sample[0]) - offset), abs(float(sample[-1]) - offset))
    exponent = math.frexp(largest)[1]
    if largest > FLOAT32_MAX:
        return Encoding(offset, math.ldexp(1.0, exponent - 60), spread)
    return Encoding(offset, math.ldexp(1.0, max(-1022, exponent)) if 0 < largest < TINY else 1.0, spread)


def _thinned(values: Floats, count: int) -> Floats:
    """At places that follow no pattern of rows or columns."""
    if len(values) <= count:
        return values
    places = np.arange(count)
    thinned: Floats = values[
        ((places + places * places * 0.6180339887498949 % 1) * (len(values) / count)).astype(np.int64)
    ]
    return thinned


def _sorted(parts: Iterable[Floats]) -> Doubles:
    with np.errstate(invalid="ignore"):  # a signalling NaN
        values = np.concatenate(list(parts)).astype(np.float64, copy=False)
    return np.sort(values[np.isfinite(values)])
