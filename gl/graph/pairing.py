"""How a step's further inputs are laid over its first."""

import functools
from typing import NamedTuple

from floatscope import shaders

from ..affine import IDENTITY, Affine
from ..errors import FloatscopeError
from ..language import parser
from ..language.chain import Step
from ..language.stage import OTHER, Stage
from .descriptor import Descriptor
from .footprints import Shift


class Pairing(NamedTuple):
    """With neither a shift nor a step, pixel goes with pixel."""

    shift: Shift | None = None  # by which the input is read, at no cost
    step: Step | None = None  # that brings it onto the first input's grid
    notice: str = ""


@functools.cache
def inner_stage(name: str) -> Stage:
    """One that the engine adds to a chain itself."""
    return parser.load(shaders.ROOT / "engine" / "stages" / f"{name}.glsl", group="engine")


def pairing(stage: Stage, given: Descriptor, port: str, other: Descriptor, level: int) -> Pairing:
    """Rasters with one base go by where they lie in it, unless they have one size and no coordinates."""
    name = "second input" if port == OTHER else f"input '{port}'"
    to_other = IDENTITY if other is given else given.pixels_in(other)
    same_size = (other.width, other.height) == (given.width, given.height)
    colours = {given.channels, other.channels} - {1}
    if (
        not (same_size or to_other)
        or other.layers not in (1, given.layers)
        or (len(colours) > 1 and colours != {3, 4})
    ):
        raise FloatscopeError(f"The {name} is {other.extent}, but the first is {given.extent}.")
    if not to_other or (same_size and not given.is_placed):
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
