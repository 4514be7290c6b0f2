"""A kernel, as a convolution takes it: its weights in one row after the other, whatever its shape."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...device.image import Image
from ...errors import FloatscopeError
from ...geometry import Extent
from ...work import Work
from ..cache import Key
from ..descriptor import Descriptor
from ..footprints import Along, Everywhere
from ..lengths import converted
from ..nodes import Blame, Context, Input, Node, State
from .planes import Size, fetched

WIDTH = 4096  # as in engine/operations/kernel.glsl
_SUMS_KEPT = 64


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
            keep=True,
            blame=blame,
            shape=shape,
            halvings=level,
            notices=tuple(_mismatches(port, kernel.descriptor, given)),
        )

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        kernel = self.inputs[0].node
        stored = inputs[0].view(kernel.whole).read(context.pool)[..., 0].astype(np.float64)
        true = np.where(np.isfinite(stored), kernel.encoding.restore(stored), 0)
        if self.halvings:
            down, across = (_shares(side, self.halvings) for side in true.shape[1:])
            true = down @ true @ across.T
        weights = np.zeros((self.extent.height, self.extent.width, 1), np.float32)
        with np.errstate(over="ignore"):
            weights.reshape(-1)[: true.size] = true.ravel()
        target.write(context.pool, 0, weights)
        yield from ()


class Sums(NamedTuple):
    total: float
    magnitude: float  # of the weights' absolute values


class Prepared(State):
    """What is known of the kernels used last, which serves any image."""

    def __init__(self, context: Context) -> None:
        self.spectra: dict[object, Image] = {}  # the oldest first
        self._context, self._sums = context, dict[Key, Sums]()

    def sums(self, key: Key, weights: Image) -> Sums:
        if key not in self._sums:
            values = fetched(self._context, weights)
            self._sums = dict([*self._sums.items()][-_SUMS_KEPT:])
            self._sums[key] = Sums(float(values.sum()), float(np.abs(values).sum()))
        return self._sums[key]

    def evict(self) -> bool:
        return bool(self.spectra) and bool(self.spectra.pop(next(iter(self.spectra))))

    def trim(self) -> None:
        self.spectra.clear()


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
