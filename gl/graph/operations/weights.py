"""A kernel, as a convolution takes it: its weights in one row after the other, whatever its shape."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...device.image import Image
from ...errors import FloatscopeError
from ...geometry import Extent, Part
from ...work import Work
from ..cache import Cache, Key
from ..descriptor import Descriptor
from ..footprints import Along, Everywhere
from ..lengths import converted
from ..nodes import Blame, Context, Input, Node
from .planes import Size

WIDTH = 4096  # as in engine/operations/kernel.glsl
_REMEMBERED = 2**14  # weights of a kernel that is kept on the host


@dataclass(frozen=True)
class _AllLayers(Along):
    shared = True

    def layers(self, wanted: range, given: Extent) -> range:
        return range(given.layers)


@dataclass(eq=False, kw_only=True)
class Weights(Node):
    """True values, with 0 for holes. For a preview, neighbours are summed."""

    shape: Size
    halvings: int
    notices: tuple[str, ...]
    known: NDArray[np.float32] | None = None

    @classmethod
    def of(cls, kernel: Node, port: str, given: Descriptor, level: int, blame: Blame) -> "Weights":
        """`kernel` is at level 0."""
        own = kernel.extent
        if own.channels > 1 or sum(size > 1 for size in own.stack) > 1:
            raise FloatscopeError(
                f"'{port}' is {own}, where it can have one channel and one axis of layers. "
                "Pick those with 'select'."
            )
        if own.layers > 1 and given.extent.depth == 1:
            raise FloatscopeError(
                f"'{port}' has {own.layers} layers, and the input is a single image. "
                "Pick one with 'select', or sum them with 'project'."
            )
        shape = _shares(own.width, level).shape[0], _shares(own.height, level).shape[0], own.layers
        count = math.prod(shape)
        return cls(
            key=Key.of(("weights", kernel.key, kernel.descriptor.identity, level), 0),
            descriptor=Descriptor(-(-count // WIDTH), min(count, WIDTH)),
            inputs=(Input(kernel, Everywhere(), _AllLayers()),),
            blame=blame,
            shape=shape,
            halvings=level,
            notices=tuple(_mismatches(port, kernel.descriptor, given)),
        )

    def resumed(self, cache: Cache, part: Part) -> Self:
        known = cache.find_numbers(self.key, "weights")
        return self if known is None else replace(self, known=known, inputs=())

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        weights = self.known
        if weights is None:
            kernel = self.inputs[0].node
            stored = inputs[0].view(kernel.whole).read(context.pool)[..., 0].astype(np.float64)
            true = np.where(np.isfinite(stored), kernel.encoding.restore(stored), 0)
            if self.halvings:
                down, across = (_shares(side, self.halvings) for side in true.shape[1:])
                true = down @ true @ across.T
            weights = np.zeros((self.extent.height, self.extent.width, 1), np.float32)
            with np.errstate(over="ignore"):
                weights.reshape(-1)[: true.size] = true.ravel()
            if true.size <= _REMEMBERED:
                context.cache.add_numbers(self.key, "weights", weights, bulky=False)
        target.write(context.pool, 0, weights)
        yield from ()


def _shares(side: int, level: int) -> NDArray[np.float64]:
    """Of each weight along a side, in each of a preview's. They keep the sum and the centre of mass."""
    if not level:
        return np.empty((side, 0))
    offsets = (np.arange(side) - side // 2) / 2**level
    reach = math.ceil(-offsets[0])
    shares: NDArray[np.float64] = np.maximum(0, 1 - abs(np.arange(-reach, reach + 1)[:, None] - offsets))
    return shares


def _mismatches(port: str, kernel: Descriptor, given: Descriptor) -> list[str]:
    unit, notes = given.grid.unit, []
    if kernel.grid.pixel_size and given.grid.pixel_size and converted(1, kernel.grid.unit, unit):
        steps = {"pixels lie": (kernel.grid.pixel_size[0], given.grid.pixel_size[0])}
        if kernel.layers > 1 and kernel.layer_size and given.layer_size:
            steps["layers lie"] = kernel.layer_size, given.layer_size
        for what, (own, wanted) in steps.items():
            if not math.isclose(step := converted(own, kernel.grid.unit, unit), wanted, rel_tol=0.02):
                notes.append(
                    f"In '{port}' the {what} {step:.4g} {unit} apart, and in the input {wanted:.4g}. "
                    "It is used as it is, pixel for pixel."
                )
    return notes
