"""Gathers one axis of a result's stack into the channels of each layer, for a composite."""

from dataclasses import dataclass, replace

import numpy as np

from ..device.image import Image
from ..geometry import Part, Region
from ..graph.cache import Key
from ..graph.descriptor import Descriptor
from ..graph.encoding import Floats
from ..graph.footprints import OWN_PIXELS, Picked, members
from ..graph.nodes import Context, Input, Node, ReadLayer
from ..work import Work
from .settings import MAX_CHANNELS, Display


def channel_axis(descriptor: Descriptor) -> int | None:
    """The axis that a composite takes: channels, else bands, else the shortest."""
    stack = descriptor.stack if descriptor.channels == 1 else ()
    fitting = (
        index
        for index, axis in enumerate(stack)
        if 1 < axis.size <= MAX_CHANNELS and axis.name not in ("z", "time")
    )
    return min(
        fitting,
        key=lambda index: (stack[index].name != "channel", stack[index].name != "band", stack[index].size),
        default=None,
    )


def channel_names(descriptor: Descriptor) -> tuple[str, ...]:
    """Of the channels that a composite of this result has. None where there can be no composite."""
    if descriptor.channels > 1:
        return tuple(channel.name for channel in descriptor.roles)
    if (index := channel_axis(descriptor)) is None:
        return ()
    axis = descriptor.stack[index]
    named = axis.labels or axis.coordinates
    return axis.captions if named else tuple(f"{axis.name} {n}" for n in range(axis.size))


def channel_colours(descriptor: Descriptor) -> tuple[str, ...]:
    """Those that the file gives a composite's channels, if they tell them apart."""
    index = channel_axis(descriptor)
    colours = () if index is None else descriptor.stack[index].colours
    return colours if len(set(colours)) > 1 else ()


def shown(result: Node, display: Display) -> Node:
    """What the picture of a result is made from."""
    axis = channel_axis(result.descriptor) if display.composite else None
    if axis is None:
        return result
    names = channel_names(result.descriptor)
    return Gather(
        key=Key.of(("composite", result.key, axis), result.level),
        descriptor=replace(result.descriptor.without_axis(axis), channels=len(names), channel_names=names),
        inputs=tuple(Input(result, OWN_PIXELS, Picked(axis, position)) for position in range(len(names))),
        axis=axis,
    )


def result_layers(root: Node, layer: int) -> range:
    """The layers of the result that this layer of what is `shown` is made from."""
    if isinstance(root, Gather):
        return members(root.inputs[0].node.extent.stack, root.axis, layer)
    return range(layer, layer + 1)


@dataclass(eq=False, kw_only=True)
class Gather(Node):
    axis: int

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        for plane in target.planes:
            layer, channel = divmod(plane, target.channels)
            shift = result_layers(self, layer)[channel] - plane
            yield from context.passes.copy(inputs[channel], target.plane(plane), "composite", shift)

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * part.pixels * self.extent.channels)

    def verbatim(self) -> ReadLayer | None:
        read = self.inputs[0].node.verbatim()

        def gathered(layer: int, region: Region) -> Floats:
            assert read
            return np.concatenate([read(one, region) for one in result_layers(self, layer)], axis=2)

        return gathered if read else None
