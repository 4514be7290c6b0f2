"""Finds the level that parts a layer's values in two, as scikit-image does for an image of floats."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..device.image import Image
from ..device.passes import engine_shader
from ..device.texels import R32F
from ..geometry import Part
from ..graph.encoding import PLAIN
from ..graph.nodes import Node
from ..graph.summary import Summary
from ..work import Work
from . import materialise
from .percentiles import percentiles, read_texel

if TYPE_CHECKING:
    from .engine import Engine

_BINS = 256
_MOST_ROUNDS = 200
_ABOVE, _NOT_ABOVE, _FRACTIONS = range(3)  # as in engine/sift.glsl


def find(engine: "Engine", root: Node, part: Part, method: str) -> Work[float]:
    """In stored values. It is the one value where all are equal, and 0 where none is finite."""
    root, channels = (yield from materialise.hold(engine, root, part)), root.descriptor.measured_channels
    low, high = read_texel(engine, (yield from percentiles(engine, root, part, channels, 0, 100)))[:2]
    if not low < high:
        return low if low == high else 0.0
    if method == "li":
        return (yield from _li(engine, root, part, low))
    # NumPy's edges for float32, unless their span is beyond it.
    first, last = np.array([low, high], np.float32 if high - low < 3e38 else np.float64)
    edges, counts = np.linspace(first, last, _BINS + 1).astype(np.float32), np.zeros(_BINS)

    def count(image: Image) -> None:
        counts[:] += engine.statistics.histogram(image, channels, edges)

    yield from engine.scan(root, part, count)
    index = _otsu(counts) if method == "otsu" else _triangle(counts)
    return float(edges[index] / 2 + edges[index + 1] / 2)


def _otsu(counts: NDArray[np.float64]) -> int:
    """The last bin of the lower class, where the variance between the two is greatest."""
    below, sums = np.cumsum(counts), np.cumsum(counts * np.arange(_BINS))
    spread = (sums[-1] * below - below[-1] * sums) ** 2 / np.maximum(below * (below[-1] - below), 1)
    return int(np.argmax(spread[:-1]))


def _triangle(counts: NDArray[np.float64]) -> int:
    """Zack's: the bin furthest under the line from the peak to the end of the longer tail."""
    peak = int(np.argmax(counts))
    tail = np.arange(_BINS - 1, peak, -1) if peak < _BINS - 1 - peak else np.arange(peak)
    return int(tail[np.argmax(counts[peak] * np.arange(len(tail)) - len(tail) * counts[tail])])


def _li(engine: "Engine", root: Node, part: Part, low: float) -> Work[float]:
    """Li and Tam's iteration for the least cross entropy. It settles, or for whole numbers comes within ½."""
    sifted = partial(_sifted, engine, root, part)
    whole = root.encoding == PLAIN and (yield from sifted(_FRACTIONS, 0)).maximum == 0
    level, counted = (yield from engine.summary(root, part, root.descriptor.measured_channels)).mean, -1
    for _ in range(_MOST_ROUNDS):
        above, below = (yield from sifted(_ABOVE, level)), (yield from sifted(_NOT_ABOVE, level))
        if above.count in (counted, 0) or not low < below.mean < above.mean:
            break
        before, counted, fore, back = level, above.count, above.mean - low, below.mean - low
        level = low + (fore - back) / math.log(fore / back)
        if whole and abs(level - before) <= 0.5:
            break
    return _not_above(level)


def _sifted(engine: "Engine", root: Node, part: Part, kept: int, level: float) -> Work[Summary]:
    total = Summary()

    def visit(image: Image) -> Work[None]:
        nonlocal total
        target = Image.blank(engine.pool, image.part, image.channels, R32F)
        uniforms = {"image": image.texture, "place": image.place, "kept": kept, "level": _not_above(level)}
        yield from engine.passes.run(engine_shader("sift"), uniforms, target, "levels", "copy", 4, image.fold)
        total = total.merged(engine.statistics.summary(target, root.descriptor.measured_channels))

    yield from engine.scan(root, part, visit)
    return total


def _not_above(level: float) -> float:
    """The float32 that parts all others as `level` does."""
    nearest = np.float32(level)
    return float(nearest if float(nearest) <= level else np.nextafter(nearest, np.float32(-np.inf)))
