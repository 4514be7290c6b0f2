"""Finds a stage that loses digits in float32, as one does that takes a variance as E[x²] − E[x]².

The stage runs on inputs that are shifted by a few units in the last place, in even steps. Whatever function
it computes, its true result then moves smoothly, or jumps at a threshold. Only rounding makes it zigzag. That
is harmless where the input's own last digit has as much effect, which a run on a dithered input measures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..geometry import Part, Region
from ..graph.arguments import runnable
from ..graph.nodes import Node
from ..graph.plan import TRUE_VALUES, Plan, before
from ..graph.source import Source
from ..language.chain import Step
from ..language.library import inner_stage
from ..language.stage import INPUT
from ..work import Work
from .engine import Engine
from .readback import Array, read_stored

PASSED = "Rounding in float32 costs no detail that the input holds, for these values and this data."
_RUNS = 9
_STEP = 3  # units in the last place
_DITHER = 1024  # such units: enough for their effect to stand out of the noise that is sought
# Rounding noise is much the same for these two dithers. The sum of many true jumps, as in a histogram, also
# zigzags, but grows with the root of the dither.
_PLATEAU = (3, 192)
_EXCESS = 20  # the zigzag counts where it is this many times what the input's rounding explains,
_SHARE = 0.02  # and this share of what the stage does to a typical pixel
_PERCENTILE = 99
_SIDE = 160  # of each of the 3×3 windows that are looked at


class _Noise(NamedTuple):
    worst: float  # in true values
    effect: float
    flickering: int  # pixels that are valid in some runs only


def check(
    engine: Engine, sources: Mapping[str, Source], steps: Sequence[Step], index: int, layer: int = 0
) -> Work[list[str]]:
    """Sentences on what step `index` loses, or none."""
    earlier, step = steps[:index], replace(steps[index], bypass=False, debug="")
    plan = Plan(sources, [*earlier, step])  # its refusals come in the stage's own terms
    if lost := [text for place, text in plan.notices if place == index and TRUE_VALUES in text]:
        return [*lost, "If the stage's result follows a shift of its input, say so with '// offset:'."]
    root, noise = plan.root(), (yield from _noise(engine, sources, earlier, step, layer))
    if noise is None:
        return []
    name, unit = step.stage.name, root.descriptor.unit and f" {root.descriptor.unit}"
    faults = [
        f"{name}: Rounding in float32 makes the result vary by {noise.worst:.2g}{unit}, where the stage's "
        f"whole effect is {noise.effect:.2g}{unit}."
    ]
    if noise.flickering:
        faults = [f"{name}: Rounding in float32 decides whether {noise.flickering:,} pixels have data."]
    for function in (one for one in step.stage.passes[:-1] if not one.operation):
        if (yield from _noise(engine, sources, earlier, replace(step, debug=function.name), layer)):
            faults[0] += f" It first shows in the pass '{function.name}'."
            break
    return [*faults, "Large values probably cancel. Subtract a nearby pixel before you square or sum them."]


def _noise(
    engine: Engine, sources: Mapping[str, Source], earlier: Sequence[Step], step: Step, layer: int
) -> Work[_Noise | None]:
    """None where it does not count."""
    given = Plan(sources, before([*earlier, step], len(earlier))).root()
    # The input is changed as the stage sees it, which for float64 may be less an offset.
    sees = "true" if runnable(step, given.descriptor).step.stage.offset == "true" else "keeps"
    nudge = Step(inner_stage("nudge", offset=sees), links={INPUT: step.label(INPUT)})

    def root(**values: int) -> Node:
        return Plan(sources, [*earlier, replace(nudge, values=values), step.with_links({INPUT: ""})]).root()

    runs, first = [], root()
    for run in range(_RUNS):
        runs.append((yield from _sample(engine, root(units=run * _STEP), layer)))
    dithered = yield from _sample(engine, root(dither=_DITHER), layer)
    flickers = np.count_nonzero(np.diff(np.isfinite(runs), axis=0), axis=0) > 2
    kept = np.isfinite([*runs, dithered]).all(axis=0)
    if flickers.sum() > flickers.size * (1 - _PERCENTILE / 100):
        return _Noise(0, 0, int(flickers.sum()))
    if not kept.any():
        return None
    values = np.array(runs)[:, kept]
    effect = np.abs(values[0] - np.median(values[0]))
    if (first.extent, first.descriptor.lattice) == (given.extent, given.descriptor.lattice):
        # A filter's effect is what it changes.
        own = first.encoding.store(given.encoding.restore((yield from _sample(engine, given, layer))))
        change = np.nan_to_num(np.abs(values[0] - own[kept]), posinf=0)
        effect = min(effect, change, key=_high) if change.any() else effect
    explained = np.abs(dithered[kept] - values[0]) / _DITHER + np.abs(values[0]) * 2.0**-23
    zigzag = _zigzag(values)
    if _high(zigzag) <= max(_EXCESS * _high(explained), _SHARE * np.median(effect)):
        return None
    changes = []
    for dither in _PLATEAU:
        changed = (yield from _sample(engine, root(dither=dither), layer))[kept]
        change = np.nan_to_num(np.abs(changed - values[0]), posinf=0)
        changes.append(np.maximum(change - dither * explained, 0).mean())
    if changes[1] > 3 * changes[0]:
        return None
    spread = np.ptp(values, axis=0)[zigzag > 0]
    return _Noise(spread.max() * first.encoding.scale, effect.max() * first.encoding.scale, 0)


def _zigzag(values: Array) -> Array:
    """For each pixel, how far its runs typically bend to and fro. A curve or a jump gives 0."""
    bends = np.diff(values, 2, axis=0) / 2
    turns = np.minimum(np.abs(bends[1:]), np.abs(bends[:-1])) * (bends[1:] * bends[:-1] < 0)
    middle: Array = np.sort(turns, axis=0)[(len(turns) - 1) // 2]
    return middle


def _high(values: Array) -> float:
    return float(np.percentile(values, _PERCENTILE))


def _sample(engine: Engine, root: Node, layer: int) -> Work[Array]:
    """The stored values of windows spread over one layer, in one row of float64."""

    def spans(size: int) -> list[tuple[int, int]]:
        starts = (0, (size - _SIDE) // 2, size - _SIDE)
        return [(0, size)] if size <= 3 * _SIDE else [(start, start + _SIDE) for start in starts]

    layer, found = min(layer, root.extent.layers - 1), []
    for (top, bottom), (left, right) in product(spans(root.extent.height), spans(root.extent.width)):
        part = Part(range(layer, layer + 1), Region(left, top, right, bottom))
        found.append((yield from read_stored(engine, root, part)).ravel())
    return np.concatenate(found, dtype=np.float64)
