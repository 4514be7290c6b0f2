"""`label`: numbers the groups of touching pixels above 0 in each plane. gl/objects/ does the work."""

from dataclasses import dataclass

from ...device.image import Image
from ...errors import FloatscopeError, StepError
from ...geometry import Part
from ...objects.sums import MAX_OBJECTS, Rule
from ...work import Work
from ..nodes import Context
from .planes import OfWholePlanes, Operand


@dataclass(eq=False, kw_only=True)
class Labelled(OfWholePlanes):
    rule: Rule

    @classmethod
    def of(cls, operand: Operand, connectivity: int, min_area: int) -> "Labelled":
        if connectivity > 2:
            raise FloatscopeError("label() takes a connectivity of 1 or 2.")
        factor, term = operand.mapping
        return cls.whole_of(operand, 1, rule=Rule(0.0 - term / factor, connectivity == 2, max(1, min_area)))

    def cost(self, context: Context, part: Part) -> float:
        return context.objects.cost(self.values(part))

    def scratch(self, context: Context, part: Part) -> int:
        return context.objects.scratch(*self.whole.region[2:])

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        for plane in target.planes:
            count = yield from context.objects.label(inputs[0].plane(plane), target.plane(plane), self.rule)
            if count > MAX_OBJECTS:
                raise StepError(
                    f"{self.blame.stage}: There are {count:,} objects, and float32 can number only "
                    f"{MAX_OBJECTS:,}. Leave out small ones, or crop the image.",
                    self.blame.step,
                )
            if len(target.planes) > 1:
                yield
