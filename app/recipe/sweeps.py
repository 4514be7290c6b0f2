"""A sweep: one or two parameters, each at a few even steps, and the recipe for each combination."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from floatscope.gl import UsageError, Value

from . import animation, tracks
from .model import Recipe
from .tracks import Track

FORM = "STEP.PARAMETER=FROM:TO:COUNT"
MAX_COUNT, MAX_CELLS = 100, 400


class Sweep(NamedTuple):
    track: Track
    length: int  # how many steps were asked for

    @property
    def steps(self) -> list[int]:
        """Whole numbers may have fewer values than were asked for, and none comes twice."""
        first = {self.track.value(step, self.length): step for step in reversed(range(self.length))}
        return sorted(first.values())


class Cell(NamedTuple):
    values: tuple[tuple[Track, Value], ...]
    labels: tuple[str, ...]  # one for each value, such as "sigma = 2 px"

    def applied(self, recipe: Recipe) -> Recipe:
        for track, value in self.values:
            recipe = tracks.with_value(recipe, *track.key, value)
        return recipe


def parse(recipe: Recipe, texts: Sequence[str]) -> list[Sweep]:
    """Raises UsageError."""
    if not 1 <= len(texts) <= 2:
        raise UsageError(f"A sweep goes over one or two parameters, not {len(texts)}.")
    sweeps = []
    for text in texts:
        track, (count,) = tracks.parse(recipe, text, FORM)
        if not (count.isascii() and count.isdigit() and len(count) < 9 and 2 <= int(count) <= MAX_COUNT):
            raise UsageError(f"A sweep's count is a whole number from 2 to {MAX_COUNT}, not {count}.")
        sweeps.append(Sweep(track, int(count)))
    if len(sweeps) == 2 and sweeps[0].track.key == sweeps[1].track.key:
        raise UsageError(f"{tracks.address(recipe, *sweeps[0].track.key)} is swept twice.")
    if (total := math.prod(sweep.length for sweep in sweeps)) > MAX_CELLS:
        raise UsageError(f"A contact sheet has at most {MAX_CELLS} cells, not {total:,}.")
    return sweeps


def cells(recipe: Recipe, sweeps: Sequence[Sweep]) -> list[Cell]:
    """Row by row: the first parameter changes along a row, and the second down a column."""
    names = animation.names(recipe, [sweep.track for sweep in sweeps])
    each = [
        [
            ((track, track.value(step, count)), f"{name} = {track.text(step, count)}")
            for step in Sweep(track, count).steps
        ]
        for name, (track, count) in zip(names, sweeps, strict=True)
    ]
    return [Cell(*zip(*reversed(chosen), strict=True)) for chosen in itertools.product(*reversed(each))]
