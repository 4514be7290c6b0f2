"""`fft` and `ifft`: between a real image and its spectrum.

Two rows travel as one complex row, and only half of the columns are transformed, since the others mirror
them. The mean goes round the transform, so a large one costs no digits.
"""

from dataclasses import dataclass

from ...device.image import Image
from ...device.texels import TexelFormat
from ...geometry import Cells, Part, Region
from ...work import Work
from ..cache import Key
from ..footprints import Across
from ..nodes import Context, Input, Node
from . import fft
from .fft import Source, Transforms
from .planes import OfWholePlanes, Operand, reading, reduced, run


def forward(
    context: Context, label: str, image: Image, target: Image, mapping: tuple[float, float] = (1, 0)
) -> Work[None]:
    """As `fftshift(fft2(x, norm="forward"))`, where holes count as the plane's mean."""
    width, height = size = target.part.region[2:]
    for planes in target.runs():
        means = yield from reduced(context, label, "MEAN", image, planes, target.part.region)
        facts = {"size": size, "means": means.texture}
        source = Source("ROWS", reading(image, planes.start) | facts, image.fold)
        half = yield from Transforms(context, label, (width, -(-height // 2), len(planes))).along(0, source)
        source = Source("COLUMNS", {"stored": half.texture, "size": size})
        half = yield from Transforms(context, label, (width // 2 + 1, height, len(planes))).along(1, source)
        del source
        facts |= {"stored": half.texture, "first_plane": planes.start, "mapping": mapping}
        yield from run(context, label, "fourier/ends", facts, target.flat(planes), FORWARD=1)


def inverse(context: Context, label: str, image: Image, target: Image) -> Work[None]:
    """The real part of what `forward` would have been given."""
    width, height = size = target.part.region[2:]
    for planes in target.runs():
        facts = reading(image, planes.start) | {"size": size}
        columns = Transforms(context, label, (width // 2 + 1, height, len(planes)))
        half = yield from columns.along(1, Source("COLUMNS_BACK", facts, image.fold), inverse=True)
        rows = Transforms(context, label, (width, -(-height // 2), len(planes)))
        half = yield from rows.along(0, Source("ROWS_BACK", facts | {"stored": half.texture}), inverse=True)
        facts["stored"] = half.texture
        yield from run(context, label, "fourier/ends", facts, target.flat(planes), 4, image.fold, FORWARD=0)


def cost(context: Context, values: int) -> float:
    return fft.cost(context, values) + context.meter.cost("copy", 12 * values)


def scratch(part: Part, channels: int) -> int:
    """Three halves of a spectrum, or for Bluestein's way five that are up to a third longer."""
    layers, (_, _, width, height) = part
    halves = 3 if fft.is_smooth(width) and fft.is_smooth(height) else 7
    return halves * 4 * (width + 2) * (height + 1) * len(layers) * channels


@dataclass(eq=False, kw_only=True)
class _Transform(OfWholePlanes):
    def cost(self, context: Context, part: Part) -> float:
        return cost(context, self.values(part))

    def scratch(self, context: Context, part: Part) -> int:
        return scratch(part, self.extent.channels)


@dataclass(eq=False, kw_only=True)
class Spectrum(_Transform):
    @classmethod
    def of(cls, operand: Operand) -> "Spectrum":
        return cls.whole_of(operand, 2, descriptor=operand.descriptor.in_frequencies)

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        return forward(context, f"{self.blame.stage} (fft)", inputs[0], target, self.inputs[0].mapping)


@dataclass(eq=False, kw_only=True)
class Inverse(_Transform):
    @classmethod
    def of(cls, operand: Operand) -> "Inverse":
        return cls.whole_of(operand, 1, descriptor=operand.descriptor.on_grid_of(operand.given))

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        return inverse(context, f"{self.blame.stage} (ifft)", inputs[0], target)


@dataclass(frozen=True)
class _Finer(Across):
    levels: int

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        return wanted.enlarged(self.levels).within(whole)


@dataclass(eq=False, kw_only=True)
class Thinned(Node):
    """The preview of a spectrum. The spectrum of a preview would have other frequencies at each pixel."""

    @classmethod
    def of(cls, exact: Node, level: int) -> "Thinned":
        key, inputs = Key.of(("thinned", exact.key), level), (Input(exact, _Finer(level)),)
        return cls(key=key, descriptor=exact.descriptor, keep=exact.keep, inputs=inputs, blame=exact.blame)

    @property
    def format(self) -> TexelFormat:
        return self.inputs[0].node.format

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        uniforms = reading(inputs[0], 0) | {"level": self.level}
        return run(context, "copies", "operations/thin", uniforms, target, 4, inputs[0].fold)

    def cost(self, context: Context, part: Part) -> float:
        return context.meter.cost("copy", 4 * part.pixels * self.extent.channels)
