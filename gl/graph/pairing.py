"""How a step's further inputs are laid over its first."""

import math
from collections.abc import Iterator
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
    pairs = zip(given.stack, other.stack, strict=True) if len(given.stack) == len(other.stack) else ()
    for index, (ours, theirs) in enumerate(pairs):
        if (
            ours.picked
            and theirs.size > ours.size
            and (theirs.picked_from or theirs.size) == ours.picked_from
        ):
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
        or not (_same_layers(given, other) or other.layers == 1 or spread(given, other))
        or (len(colours) > 1 and colours != {3, 4})
    ):
        raise FloatscopeError(f"The {name} is {other.extent}, but the first is {given.extent}.")
    if not to_other or (same_size and (given.by_pixel or not given.is_placed)):
        return Pairing()
    exact = to_other.on_lattice(max(given.width, given.height))
    if same_size and exact == IDENTITY:
        return Pairing()
    covered = (exact or to_other).covering(given.extent.region())
    if not covered.within(other.extent.region()).area:
        raise FloatscopeError(f"The {name} and the first are parts of the image that do not overlap.")
    if exact and exact.is_shift and stage.kind == "per pixel" and other.extent.region().contains(covered):
        return Pairing(shift=Shift(covered.left >> level, covered.top >> level))
    values = {"columns": given.width, "rows": given.height, **Affine._asdict(exact or to_other)}
    notice = f"The {name} has another grid, and is interpolated. To treat both alike, give it the same steps."
    return Pairing(step=Step(inner_stage("pair"), values), notice="" if exact else notice)


def _same_layers(given: Descriptor, other: Descriptor) -> bool:
    """A flat list of layers goes with any stack of that many."""
    a, b = ([size for size in one.extent.stack if size > 1] for one in (given, other))
    return given.layers == other.layers and (a == b or min(len(a), len(b)) == 1)


def spread(given: Descriptor, other: Descriptor) -> Spread | None:
    """For an input with only some of the first one's axes, such as a flat field for each channel.

    Axes go by their names. Where one has none, they go by size, and as in NumPy the first are left out.
    """
    ours, theirs = ([axis for axis in one.stack if axis.size > 1] for one in (given, other))
    count, found = len(ours) - len(theirs), []
    for start in range(len(theirs) + 1) if count > 0 and theirs else ():
        pairs = list(zip(ours[:start] + ours[start + count :], theirs, strict=True))
        if all(a.size == b.size and (a.name == b.name or _is_unnamed(a) or _is_unnamed(b)) for a, b in pairs):
            stride, positions = (
                math.prod(axis.size for axis in axes)
                for axes in (ours[start + count :], ours[start : start + count])
            )
            found.append((sum(a.name == b.name for a, b in pairs), Spread(stride, positions)))
    return max(found, key=lambda one: one[0])[1] if found else None


def _is_unnamed(axis: Axis) -> bool:
    return axis.name == "layer" or axis.name.startswith("axis ")
