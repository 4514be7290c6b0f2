"""A region of a result at another size: sharp where it is enlarged, and merged as on screen where reduced."""

from dataclasses import dataclass

from ..affine import Affine
from ..device.image import Image
from ..device.passes import engine_shader
from ..device.texels import RG32F
from ..geometry import Cells, Part, Region
from ..graph.cache import Key
from ..graph.footprints import Across
from ..graph.nodes import Context, Input, Node
from ..runtime.pyramid import REDUCTIONS
from ..work import Work

MAX_OUTPUT_SIDE = 65535  # up to which engine/resize.glsl places pixels exactly


def resized(root: Node, region: Region, width: int, height: int, reduction: str) -> Node:
    scale = Affine(region.width / width, 0, 0, 0, region.height / height, 0)
    return Resized(
        key=Key.of(("resized", root.key, region, width, height, reduction), root.level),
        descriptor=root.descriptor.cropped(region).regridded(width, height, scale),
        inputs=(Input(root, _Scaled(region, width, height)),),
        region=region,
        reduction=reduction,
    )


@dataclass(frozen=True)
class _Scaled(Across):
    """The reader shows `shown` of the input in `width` by `height` pixels."""

    shown: Region
    width: int
    height: int

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        across, down = self.shown.width, self.shown.height
        return Region(
            wanted.left * across // self.width,
            wanted.top * down // self.height,
            -(-wanted.right * across // self.width),
            -(-wanted.bottom * down // self.height),
        ).moved(*self.shown[:2])


@dataclass(eq=False, kw_only=True)
class Resized(Node):
    """Along the rows, and then down the columns, so that no pixel has a long loop."""

    region: Region
    reduction: str

    @property
    def coarseness(self) -> int:
        return max(1, self.region.width // self.extent.width, self.region.height // self.extent.height)

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        between = Image.blank(context.pool, self._between(target.part), target.channels, RG32F)
        yield from self._along(0, context, inputs[0], between)
        yield from self._along(1, context, between, target)

    def cost(self, context: Context, part: Part) -> float:
        pixels = self.inputs[0].needed(part).pixels + part.pixels
        return context.meter.cost("resize", 4 * pixels * self.extent.channels)

    def scratch(self, context: Context, part: Part) -> int:
        return self._between(part).pixels * self.extent.channels * RG32F.bytes

    def _between(self, part: Part) -> Part:
        read = self.inputs[0].needed(part).region
        return Part(part.layers, part.region._replace(top=read.top, bottom=read.bottom))

    def _along(self, axis: int, context: Context, image: Image, target: Image) -> Work[None]:
        old, new = (self.region.width, self.region.height)[axis], self.whole.region[2 + axis]
        grid = self.inputs[0].node.descriptor.grid
        # A centre on the edge between two pixels takes the one that is shown later.
        mirrored = grid.bottom_up if axis else grid.right_to_left
        uniforms = {
            "image": image.texture,
            "place": image.place,
            "sizes": (old, new),
            "origin": self.region[axis],
            "middle": (old - mirrored) // 2,
        }
        shader = engine_shader(
            "resize", AXIS=axis, MERGES=old > new, REDUCTION=REDUCTIONS.index(self.reduction)
        )
        return context.passes.run(shader, uniforms, target, "resize", "resize", 4 + old // new, image.fold)
