"""Makes layers of each pixel's channels, for a step that works along them."""

from dataclasses import dataclass

from ..device.image import Image
from ..geometry import Extent, Part
from ..language.chain import Step
from ..work import Work
from . import bands, choices, formulas
from .cache import Key
from .descriptor import Descriptor
from .footprints import Along
from .nodes import Context, Input, Node


def is_needed(step: Step, given: Descriptor) -> bool:
    """Whether the step's axis is the channels of a colour or a vector, or its formulas name a vector's."""
    if given.channels == 1:
        return False
    axis = len(given.stack)
    if step.axis:
        return choices.axis_index(given.unfolded(), step.axis) == axis
    words = {word.lower() for word in formulas.variables(step) - set(step.visible.inputs)}
    # Alone, x, y, v and w are the formula's own.
    return bool(given.channel_names) and not words.isdisjoint(
        bands.spelt(given.unfolded(), axis).keys() - {*"xyvw"}
    )


@dataclass(frozen=True)
class _Planes(Along):
    def layers(self, wanted: range, given: Extent) -> range:
        return range(wanted[0] // given.channels, wanted[-1] // given.channels + 1)


@dataclass(eq=False, kw_only=True)
class Unfolded(Node):
    @classmethod
    def of(cls, node: Node) -> "Unfolded":
        key = Key.of(("unfolded", node.key), node.level)
        return cls(key=key, descriptor=node.descriptor.unfolded(), inputs=(Input(node, along=_Planes()),))

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        return context.passes.copy(inputs[0], target, "copies")

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * part.pixels)
