"""`row_median`: the two middle values of each row, exactly, by a radix selection on their bits."""

from dataclasses import dataclass

from ...device.image import Image
from ...device.texels import RGBA32F
from ...geometry import Part
from ...work import Work
from ..footprints import Halo
from ..nodes import Context
from .planes import Operand, OperationNode, blank, reading, run

_SHARE = 63  # pixels that one invocation counts: 16 counts of 6 bits fit into a texel
_DIGITS = 8  # of 4 bits
_FILE = "operations/medians"


@dataclass(eq=False, kw_only=True)
class RowMedians(OperationNode):
    @classmethod
    def of(cls, operand: Operand) -> "RowMedians":
        return cls.made(operand, (operand.input(Halo(operand.node.extent.width, 0)),), 2)

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * _DIGITS * self.values(self.inputs[0].needed(part)))

    def scratch(self, context: Context, part: Part) -> int:
        rows = self.values(part) // part.region.width
        return rows * 2 * (self.whole.region.width // _SHARE + 3) * RGBA32F.bytes

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        image, label, region = inputs[0], f"{self.blame.stage} (row_median)", target.part.region
        width = self.whole.region.width
        shares = -(-width // _SHARE)
        for planes in target.runs():
            counts = blank(context, (2 * shares, region.height, len(planes)), RGBA32F)
            state, spare = (blank(context, (2, region.height, len(planes)), RGBA32F) for _ in range(2))
            facts = reading(image, planes.start) | {"rows": (width, shares, region.top)}
            for digit in range(_DIGITS):
                facts |= {"digit": digit, "state": state.texture}
                yield from run(context, label, _FILE, facts, counts, _SHARE, image.fold, STEP=0)
                counted = facts | {"counts": counts.texture}
                yield from run(context, label, _FILE, counted, spare, 16 + shares, STEP=1)
                state, spare = spare, state
            facts |= {"state": state.texture, "mapping": self.inputs[0].mapping}
            yield from run(context, label, _FILE, facts, target.flat(planes), STEP=2)
