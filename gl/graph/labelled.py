"""For `label objects of NAME`: numbers the connected pixels above 0 in each plane of a pass's result."""

from dataclasses import dataclass, replace

from ..device.image import Image
from ..errors import FloatscopeError, StepError
from ..geometry import Part
from ..objects.sums import MAX_OBJECTS
from ..work import Work
from .cache import Key
from .encoding import PLAIN
from .footprints import Everywhere
from .nodes import Blame, Context, Input, Node


@dataclass(eq=False, kw_only=True)
class Labelled(Node):
    blame: Blame
    diagonal: bool
    min_area: int

    @classmethod
    def of(cls, node: Node, blame: Blame, rule: object) -> "Labelled":
        """`rule` is what the directive's formula gives."""
        match rule:
            case (1 | 2 as connectivity, int() | float() as area) if 0 <= area < 2**31:
                diagonal, min_area = connectivity == 2, max(1, -int(-area // 1))
            case _:
                raise FloatscopeError("Labelling takes a connectivity of 1 or 2, and a least area in pixels.")
        return cls(
            key=Key.of(("labelled", node.key, diagonal, min_area), node.level),
            descriptor=replace(node.descriptor, encoding=PLAIN, unit="", same_quantity=False, painted=()),
            inputs=(Input(node, Everywhere()),),
            keep=True,
            blame=blame,
            diagonal=diagonal,
            min_area=min_area,
        )

    def covering(self, part: Part, *, kept: bool) -> Part:
        return Part(part.layers, self.whole.region)

    def cost(self, context: Context, part: Part) -> float:
        return context.objects.cost(part.pixels * self.extent.channels)

    def scratch(self, context: Context, part: Part) -> int:
        return context.objects.scratch(*self.whole.region[2:])

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        for plane in target.planes:
            count = yield from context.objects.label(
                inputs[0].plane(plane), target.plane(plane), diagonal=self.diagonal, min_area=self.min_area
            )
            if count > MAX_OBJECTS:
                raise StepError(
                    f"{self.blame.stage}: There are {count:,} objects, and float32 can number only "
                    f"{MAX_OBJECTS:,}. Leave out small ones, or crop the image.",
                    self.blame.step,
                )
            if len(target.planes) > 1:
                yield
