"""For `edge: wrap`: an image that runs on past its far edges, so that a tile there needs no whole row."""

import itertools
from dataclasses import dataclass, replace

from ..device.image import Image
from ..device.texels import TexelFormat
from ..geometry import Cells, Part, Region
from ..work import Work
from .cache import Key
from .footprints import Across
from .nodes import Context, Input, Node

_LAPS = tuple(itertools.product((0, 1), repeat=2))


@dataclass(frozen=True)
class _Lap(Across):
    """What lies in one copy of the image. Along a side where nothing does, what lies in the first."""

    across: int
    down: int

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        x = whole.right * self.across * (wanted.right > whole.right)
        y = whole.bottom * self.down * (wanted.bottom > whole.bottom)
        return wanted.moved(-x, -y).within(whole)


@dataclass(eq=False, kw_only=True)
class Periodic(Node):
    computes = False

    @classmethod
    def of(cls, node: Node) -> "Periodic":
        inputs = tuple(Input(node, _Lap(*lap)) for lap in _LAPS)
        return cls(key=Key.of(("periodic", node.key), node.level), descriptor=node.descriptor, inputs=inputs)

    @property
    def format(self) -> TexelFormat:
        return self.inputs[0].node.format

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        whole = self.whole.region
        for (across, down), image in zip(_LAPS, inputs, strict=True):
            x, y = across * whole.right, down * whole.bottom
            region = target.part.region.within(whole.moved(x, y))
            if region.area:
                moved = replace(image, stored=image.stored._replace(region=image.stored.region.moved(x, y)))
                yield from context.passes.copy(moved, target.view(Part(target.part.layers, region)), "copies")

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * part.pixels * self.extent.channels)
