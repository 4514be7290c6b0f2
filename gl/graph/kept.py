"""A step's result that stays in the cache in batch use, because later plans will read it again."""

from dataclasses import dataclass

from ..device.image import Image
from ..geometry import Part
from ..work import Work
from .nodes import Context, Input, Node


@dataclass(eq=False, kw_only=True)
class Kept(Node):
    """A copy, since the step itself might be fused into its reader and leave no image. It has the step's key,
    so the keys of later steps are what they would be without it."""

    @classmethod
    def of(cls, node: Node) -> "Kept":
        return cls(key=node.key, descriptor=node.descriptor, keep=True, inputs=(Input(node),))

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        return context.passes.copy(inputs[0], target, "keep")

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * part.pixels * self.extent.channels)
