"""A step that is limited to some channels: the step that puts the others back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import FloatscopeError
from ..language.chain import Step
from ..language.library import inner_stage
from ..language.stage import OTHER
from . import choices
from .descriptor import Descriptor
from .footprints import Along, Only


class Limit(NamedTuple):
    step: Step  # it takes the limited step's input, and as its other input that step's result
    layers: Mapping[str, Along]  # spares computing the layers that pass through


def step(names: Sequence[str], given: Descriptor, result: Descriptor) -> Limit | None:
    """None where all channels are named. A result with one channel serves each of them."""
    axis, positions = choices.channels(given, names)
    count = given.channels if axis is None else given.stack[axis].size
    if len(positions) == count:
        return None
    stacks = [given.stack] if axis is None else [given.stack, given.without_axis(axis).stack]
    if (
        (result.width, result.height, result.to_base) != (given.width, given.height, given.to_base)
        or result.stack not in stacks
        or result.channels not in (1, given.channels)
    ):
        raise FloatscopeError(
            "It changes the shape, so the other channels cannot pass through. Use 'select' to keep only some."
        )
    stage = inner_stage(
        "limit",
        offset="keeps" if result.encoding == given.encoding else "true",
        unit="{value}" if result.unit == given.unit else "",
        chosen=str([int(index in positions) for index in range(count)]),
        position="channel" if axis is None else "layer",
    )
    if axis is None:
        return Limit(Step(stage), {})
    return Limit(
        Step(stage, axis=choices.axis_names(given)[axis]),
        {OTHER: Only(positions)} if result.layers == given.layers else {},
    )
