"""How a step's further inputs are laid over its first."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..affine import IDENTITY, Affine
from ..errors import FloatscopeError
from ..language.chain import Step
from ..language.library import built_in, inner_stage
from ..language.stage import OTHER, Stage
from .axis import Axis
from .choices import axis_names
from .descriptor import Descriptor
from .footprints import Shift, Spread


class Pairing(NamedTuple):
    """With neither a shift nor a step, pixel goes with pixel."""

    shift: Shift | None = None  # by which the input is read, at no cost
    step: Step | None = None  # that brings it onto the first input's grid
    notice: str = ""


def selections(given: Descriptor, other: Descriptor) -> Iterator[Step]:
    """The steps that cut a stack down to the layers which a `select` has left of the first input.

    Axes of one length go in order, as two selections that are a frame apart must.
    """
    places = _places(_unselected(given), _unselected(other))
    if not places and len(given.stack) == len(other.stack):
        places = {index: index for index in range(len(given.stack))}
    for place, index in places.items():
        ours, theirs = given.stack[place], other.stack[index]
        if ours.picked and theirs.size > ours.size and _whole(theirs) == _whole(ours):
            held = theirs.picked or range(theirs.size)
            if all(position in held for position in (*ours.picked[:2], ours.picked[-1])):
                first, last = held.index(ours.picked[0]), held.index(ours.picked[-1])
                values = {"first": first, "last": last, "step": max(1, ours.picked.step // held.step)}
                yield Step(built_in("select"), values, axis=axis_names(other)[index])


def pairing(stage: Stage, given: Descriptor, port: str, other: Descriptor, level: int) -> Pairing:
    """Rasters with one base go by where they lie in it, unless they have one size and no coordinates."""
    name = "second input" if port == OTHER else f"input '{port}'"
    to_other = IDENTITY if other is given else given.pixels_in(other)
    same_size = (other.width, other.height) == (given.width, given.height)
    colours = {given.channels, other.channels} - {1}
    if (
        not (same_size or to_other)
        or not (_same_layers(given, other) or other.layers == 1 or spreads(given, other))
        or (len(colours) > 1 and colours != {3, 4})
    ):
        raise FloatscopeError(f"The {name} is {other.extent}, but the first is {given.extent}.")
    if not to_other or (same_size and given.by_pixel):
        return Pairing()
    exact = to_other.on_lattice(max(given.width, given.height))
    if same_size and not given.is_placed:
        notice = (
            f"The {name} is paired pixel by pixel, although it is not flipped or turned as the first is. "
            "To treat both alike, give it the same steps."
        )
        own = exact or to_other
        turned = bool(own.b or own.d) or min(own.a, own.e) < 0
        return Pairing(notice=notice if turned else "")
    if same_size and exact == IDENTITY:
        return Pairing()
    covered = (exact or to_other).covering(given.extent.region())
    if not covered.within(other.extent.region()).area:
        raise FloatscopeError(f"The {name} and the first are parts of the image that do not overlap.")
    if exact and exact.is_shift and stage.kind == "per pixel" and other.extent.region().contains(covered):
        return Pairing(shift=Shift(covered.left >> level, covered.top >> level))
    notice = f"The {name} has another grid, and is interpolated. To treat both alike, give it the same steps."
    return Pairing(step=onto_grid(given, exact or to_other), notice="" if exact else notice)


def onto_grid(given: Descriptor, to_other: Affine) -> Step:
    """Resamples a raster onto the grid of `given`, whose pixels `to_other` takes to its own."""
    return Step(inner_stage("pair"), {"columns": given.width, "rows": given.height, **to_other._asdict()})


def _same_layers(given: Descriptor, other: Descriptor) -> bool:
    """A flat list of layers goes with any stack of that many."""
    a, b = ([size for size in one.extent.stack if size > 1] for one in (given, other))
    return given.layers == other.layers and (a == b or min(len(a), len(b)) == 1)


def spreads(given: Descriptor, other: Descriptor) -> list[tuple[Descriptor, Spread]]:
    """For an input with only some of the first one's axes, such as a flat field for each channel.

    Each adds a run of the axes that it lacks, and comes with what the input then is.
    """
    places, found = _places(given.stack, other.stack), []
    if places and other.layers < given.layers:
        stack = [axis if place in places else Axis(axis.name, 1) for place, axis in enumerate(given.stack)]
        for run in _lacking(given.stack, places):
            stack[run] = given.stack[run]
            along = Spread(_layers(stack[run.stop :]), _layers(stack[run]))
            found.append((replace(other, stack=tuple(stack), along=given.along), along))
        found[-1] = (replace(found[-1][0], stack=given.stack), along)
    return found


def _places(ours: Sequence[Axis], theirs: Sequence[Axis]) -> dict[int, int]:
    """For each of our axes that they have too, its index among theirs. Empty unless all of theirs are ours.

    Axes go by their names. Where one has none, they go by size, and as in NumPy the first are left out.
    """
    own, others = ([index for index, axis in enumerate(one) if axis.size > 1] for one in (ours, theirs))
    found = []
    for chosen in itertools.combinations(own, len(others)):
        places = dict(zip(chosen, others, strict=True))
        pairs = [(ours[place], theirs[index]) for place, index in places.items()]
        if all(a.size == b.size and (a.name == b.name or _is_unnamed(a) or _is_unnamed(b)) for a, b in pairs):
            named, alike = (
                sum(a.name == b.name for a, b in pairs),
                sum(_whole(a) == _whole(b) for a, b in pairs),
            )
            found.append((named, alike, -len(_lacking(ours, places)), chosen))
    return dict(zip(max(found)[-1], others, strict=True)) if found else {}


def _lacking(stack: Sequence[Axis], places: dict[int, int]) -> list[slice]:
    """The runs of axes between these places, but for those of one layer."""
    runs = (slice(start + 1, stop) for start, stop in itertools.pairwise((-1, *places, len(stack))))
    return [run for run in runs if _layers(stack[run]) > 1]


def _layers(stack: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in stack)


def _unselected(one: Descriptor) -> list[Axis]:
    return [Axis(axis.name, _whole(axis)) for axis in one.stack]


def _whole(axis: Axis) -> int:
    """Its size before any selection."""
    return axis.picked_from or axis.size


def _is_unnamed(axis: Axis) -> bool:
    return axis.name == "layer" or axis.name.startswith("axis ")
