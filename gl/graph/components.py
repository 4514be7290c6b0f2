"""Makes an ordinary raster of what a step computes on its way, so that it can be shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..device.image import Image
from ..device.passes import engine_shader
from ..geometry import Extent, Part
from ..work import Work
from .axis import Axis
from .cache import Key
from .encoding import PLAIN
from .footprints import Along, Halo
from .nodes import Context, Input, Node

_SHADER = engine_shader("debug/component")


@dataclass(frozen=True)
class _Repeated(Along):
    """Each layer of the input serves `count` of the reader's in a row."""

    count: int

    def layers(self, wanted: range, given: Extent) -> range:
        return range(wanted[0] // self.count, wanted[-1] // self.count + 1)


@dataclass(eq=False, kw_only=True)
class Components(Node):
    """A vector's components are its channels. The entries of cells become an axis, and so do the input's
    channels where each has a vector."""

    planes: int  # that are shown, of each layer of an input
    width: int  # the components in an input's texel

    @classmethod
    def of(cls, nodes: Sequence[Node], width: int, *, by_channel: bool, keep: bool) -> "Components":
        """Of one node with `width` components, or of one for each component. The values are the stored ones.

        Unless `by_channel`, all of a node's channels are alike, and one is shown.
        """
        first = nodes[0]
        count, given = width * len(nodes), replace(first.descriptor, packed=0)
        planes = given.channels if by_channel else 1
        if count > 1 or planes == 1:
            given = given.unfolded() if planes > 1 else given
            names = tuple("xyzw"[:count]) * (count > 1)
            given = replace(given, channels=count, channel_names=names, band_names=())
        if first.cells.entries > 1:
            given = replace(given, stack=(*given.stack, Axis("entry", first.cells.entries)))
        along = _Repeated(given.layers // first.extent.layers)
        # A cell that overhangs the image may read what is reflected from its neighbour.
        margin = Halo(first.cells.width - 1, first.cells.height - 1)
        return cls(
            key=Key.of(("components", [node.key for node in nodes], width, planes), first.level),
            descriptor=replace(given, encoding=PLAIN, unit="", same_quantity=False),
            keep=keep,
            inputs=tuple(Input(node, margin, along) for node in nodes),
            blame=first.blame,
            planes=planes,
            width=width,
        )

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        cells, count = self.inputs[0].node.cells, self.width * len(inputs)
        for plane in target.planes:
            if count > 1:
                rest, component = divmod(plane, count)
                rest, entry = divmod(rest, cells.entries)
                layer, channel = divmod(rest, self.planes)
            else:
                rest, channel = divmod(plane, self.planes)
                (layer, entry), component = divmod(rest, cells.entries), 0
            image = inputs[component // self.width]
            pick = layer * image.channels + channel, entry, component % self.width
            uniforms = {"image": image.texture, "place": image.place, "cells": tuple(cells), "pick": pick}
            yield from context.passes.run(
                _SHADER, uniforms, target.plane(plane), "debug", "copy", 4, image.fold
            )

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * part.pixels * self.extent.channels)
