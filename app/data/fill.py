"""Finds a value that seems to stand for no data, though the file does not say so."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from floatscope.gl import Descriptor, Floats, FloatscopeError, Reader

from .packing import Packing

_NINES = re.compile(r"-?9{3,}(\.9+)?|-99\.9+|-999\.25|-9{3}0+")
_LOW_LIMITS = (-(2**15), 1 - 2**15, -(2**31), 1 - 2**31, -(2**63))
_HIGH_LIMITS = (2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)  # a saturated detector gives these too
_HUGE = 1e20  # CMIP's fill; NetCDF's default is 9.97e36, and Surfer's 1.7e38
_SATURATED_SHARE = 0.02  # hot pixels and the cores of stars make up less
_WHOLE_VALUES = 1 << 20
_WINDOW = 128


def fill_hint(
    blocks: Callable[[], Iterable[Floats]],
    packing: Packing | None,
    extremes: tuple[float, float] | None = None,
) -> tuple[str, ...]:
    """One note, or none. A fill is a customary number that lies far from all the rest.

    `blocks` gives physical values. With their finite `extremes`, they are read only if one is suspect.
    """
    if not packing:
        return ()
    low, high = extremes or _ends(blocks())
    suspects = {end: stored for end in (low, high) if (stored := _customary(end, packing)) is not None}
    if not suspects:
        return ()
    counts, total, ends = dict.fromkeys(suspects, 0), 0, []
    for block in blocks():
        total += block.size
        rest = np.isfinite(block)
        for end in suspects:
            found = block == end
            counts[end] += int(np.count_nonzero(found))
            rest &= ~found
        ends.append(np.array(_ends([block[rest]])))
    least, most = _ends(ends)
    if least > most:
        return ()
    for end, stored in suspects.items():
        gap, spread = max(least - end, end - most), most - least
        if stored in _HIGH_LIMITS or 0 < stored < 1e4:
            likely = counts[end] >= _SATURATED_SHARE * total and gap > spread > 0  # a mask has no spread
        elif abs(stored) >= _HUGE:
            likely = gap > 1e6 * max(-least, most) and (counts[end] > 1 or abs(stored) > 9e36)
        else:
            likely = gap > spread / 4 or (end < 0 <= least and counts[end] > 1)
        if likely:
            text = repr(stored).removesuffix(".0")
            return (f"{text} lies far from all other values. If it is no data, say so: --nodata={text}",)
    return ()


def windows(header: Descriptor, read: Reader) -> Iterator[Floats]:
    """Whole layers of a small raster. Of a large one, parts of its rim and its middle."""

    def spans(size: int) -> list[slice]:
        if header.height * header.width <= _WHOLE_VALUES:
            return [slice(0, size, 1)]
        starts = {part * max(0, size - _WINDOW) // 2 for part in range(3)}
        return [slice(start, min(size, start + _WINDOW), 1) for start in sorted(starts)]

    layers = {0, header.layers // 2, header.layers - 1} if math.prod(header.shape) <= _WHOLE_VALUES else {0}
    with suppress(FloatscopeError):  # damage is reported if a chain needs that part
        for layer in sorted(layers):
            yield from (
                read(layer, down, across) for down in spans(header.height) for across in spans(header.width)
            )


def _ends(blocks: Iterable[Floats]) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for block in blocks:
        finite = np.isfinite(block)
        low = min(low, float(block.min(where=finite, initial=math.inf)))
        high = max(high, float(block.max(where=finite, initial=-math.inf)))
    return low, high


def _customary(value: float, packing: Packing) -> float | None:
    """The stored number behind a physical one, as --nodata takes it, if it is one that fills often are."""
    if not (math.isfinite(value) and packing.scale):
        return None
    stored = (value - packing.offset) / packing.scale
    if abs(stored) >= _HUGE or stored in _LOW_LIMITS + _HIGH_LIMITS:
        return stored
    short = f"{stored:.7g}"  # float32 and scaling both leave noise in later digits
    return float(short) if _NINES.fullmatch(short) or float(short) in _LOW_LIMITS + _HIGH_LIMITS else None
