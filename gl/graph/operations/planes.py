"""What the operations share: their input, their scratch textures, and figures of whole planes."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...device.image import Image
from ...device.passes import Shader, engine_shader
from ...device.texels import FLOATS, RGBA32F, TexelFormat
from ...device.work_groups import Block
from ...geometry import Part, Region
from ...work import Work
from ..cache import Key
from ..descriptor import Descriptor
from ..encoding import Encoding
from ..footprints import OWN_LAYERS, Across, Along, Everywhere
from ..nodes import Blame, Context, Input, Node

Size = tuple[int, int, int]  # columns, rows and planes
_FAN = 16  # a pass of `reduced` merges this many texels each way
_FETCHED = 1024  # texels that the host merges sooner than a further pass would
_FIGURES = ("MEAN", "EXTREMES", "PEAK")


class Operand(NamedTuple):
    node: Node
    mapping: tuple[float, float]  # from its stored values to those that the stage sees
    seen: Encoding
    given: Descriptor  # of the step's input
    blame: Blame

    @property
    def descriptor(self) -> Descriptor:
        """As the stage sees it, and with the step's axis."""
        own = self.node.descriptor
        along = self.given.along if own.extent.stack == self.given.extent.stack else own.along
        same = (own.encoding, own.along) == (self.seen, along)
        return own if same else replace(own, encoding=self.seen, along=along)

    def input(self, across: Across, along: Along = OWN_LAYERS) -> Input:
        return Input(self.node, across, along, self.mapping, self.descriptor.extent.axis)


@dataclass(eq=False, kw_only=True)
class OperationNode(Node):
    blame: Blame
    components: int

    @classmethod
    def made(cls, operand: Operand, inputs: tuple[Input, ...], components: int, **own: Any) -> Self:
        """`own` are its further fields, and perhaps a descriptor."""
        descriptor = own.pop("descriptor", None) or operand.descriptor
        identity = cls.__name__, [one.identity for one in inputs], operand.mapping, descriptor.identity, own
        key = Key.of((operand.node.key, identity), operand.node.level)
        return cls(
            key=key, descriptor=descriptor, inputs=inputs, blame=operand.blame, components=components, **own
        )

    @property
    def format(self) -> TexelFormat:
        return FLOATS[self.components]

    def values(self, part: Part) -> int:
        return part.pixels * self.extent.channels


@dataclass(eq=False, kw_only=True)
class OfWholePlanes(OperationNode):
    @classmethod
    def whole_of(cls, operand: Operand, components: int, **own: Any) -> Self:
        return cls.made(operand, (operand.input(Everywhere()),), components, keep=True, **own)

    def covering(self, part: Part, *, kept: bool) -> Part:
        return Part(part.layers, self.whole.region)


def blank(context: Context, size: Size, format: TexelFormat) -> Image:
    return Image.blank(context.pool, Part(range(size[2]), Region(0, 0, *size[:2])), 1, format)


def uploaded(context: Context, values: NDArray[Any]) -> Image:
    """Of (row, column, component)."""
    image = blank(context, (values.shape[1], values.shape[0], 1), FLOATS[values.shape[2]])
    context.pool.write(image.texture, 0, 0, 0, values.astype(np.float32))
    return image


def fetched(context: Context, image: Image, plane: int = 0) -> NDArray[np.float64]:
    """One plane of scratch, as (row, column, component)."""
    region, format = image.part.region, image.texture.shape.format
    found = np.empty((region.height, region.width, format.components), np.float32)
    context.pool.read(image.texture, 0, 0, plane, found)
    return found.astype(np.float64)


def reading(image: Image, first_plane: int) -> dict[str, Any]:
    """The uniforms of engine/operations/operand.glsl."""
    return {"image": image.texture, "place": image.place, "first_plane": first_plane}


def run(
    context: Context,
    label: str,
    file: str,
    uniforms: Mapping[str, Any],
    target: Image,
    taps: int = 4,
    fold: int = 0,
    **macros: int,
) -> Work[None]:
    """A pass with many taps has few pixels, so each gets an invocation of its own."""
    shader = _shader(file, taps > 16, **macros)
    return context.passes.run(shader, uniforms, target, label, shader.key, taps, fold)


@functools.cache
def _shader(file: str, singly: bool, **macros: int) -> Shader:
    shader = engine_shader(file, **macros)
    return replace(shader, layout=Block(height=8, run=1)) if singly else shader


def each_run(target: Image, planes: range) -> list[Image]:
    """These planes of it, as images that a pass can fill."""
    return [target.flat(planes)] if planes.step == 1 else list(map(target.plane, planes))


def reduced(
    context: Context, label: str, figures: str, image: Image, planes: range, region: Region, most: int = 1
) -> Work[Image]:
    """One texel for each plane, or up to `most` in all, with the planes side by side.
    engine/operations/reduce.glsl describes the `figures`."""
    width, height, first = region.width, region.height, True
    uniforms, fold = reading(image, planes.start) | {"corner": region[:2]}, image.fold
    macros = {one: int(one == figures) for one in _FIGURES}
    while True:
        x, y = -(-width // _FAN), -(-height // _FAN)
        last = x * y <= max(1, most // len(planes))
        merged = blank(context, (x * len(planes), y, 1) if last else (x, y, len(planes)), RGBA32F)
        uniforms |= {"sizes": (width, height, x, y), "last": int(last)}
        yield from run(
            context, label, "operations/reduce", uniforms, merged, _FAN**2, fold, **macros, FIRST=first
        )
        if last:
            return merged
        width, height, first, fold = x, y, False, 0
        uniforms = reading(merged, 0) | {"corner": (0, 0)}


class Extremes(NamedTuple):
    """Of a plane's finite values."""

    low: float  # above `high` where there are none
    high: float
    has_holes: bool
    usual: float  # a size that few values exceed, whatever outliers there are

    @property
    def largest(self) -> float:
        return max(-self.low, self.high)


def extremes(
    context: Context, label: str, image: Image, planes: range, region: Region
) -> Work[list[Extremes]]:
    """It waits for the device."""
    found = fetched(
        context, (yield from reduced(context, label, "EXTREMES", image, planes, region, _FETCHED))
    )
    rows = found.reshape(len(found), len(planes), -1, 4).max(axis=(0, 2)).tolist()
    return [Extremes(-low, high, holes > 0, -usual) for low, high, holes, usual in rows]
