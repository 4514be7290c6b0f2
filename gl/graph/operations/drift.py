"""`drift`: how far each layer's content has moved from that of a reference layer, by phase correlation.

A first round finds the peak. Further ones look only at what the two layers have in common, with the shift so
far taken out, so that neither the edges nor the parabola through the peak bias the result. A pixel's
channels, and the layers along an axis called "channel", are summed and have one drift.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...device.image import Image
from ...device.texels import R32F, RG32F
from ...errors import FloatscopeError, StepError
from ...geometry import Part, Region
from ...work import Work
from .. import tiling
from ..cache import Key
from ..descriptor import Descriptor
from ..nodes import Context, Held, Node, Numbers
from . import fft, spectra
from .laplace import Filled
from .planes import Operand, OperationNode, blank, extremes, fetched, reading, reduced, run

_MOST_ROUNDS = 10
_SETTLED = 0.01  # pixels
# The share of each side over which a layer fades out, and the power of the amplitudes that is divided out.
_FINDING, _REFINING = (0.08, 0.85), (0.25, 0.5)
_FILE = "operations/drift"

Shift = tuple[float, float]


@dataclass(eq=False, kw_only=True)
class Drift(OperationNode):
    reference: int

    @classmethod
    def of(cls, operand: Operand, reference: int) -> "Drift":
        if reference >= (depth := operand.descriptor.extent.depth):
            raise FloatscopeError(f"There is no layer {reference}: the positions are 0 to {depth - 1}.")
        drift = cls.made(operand, (), 2, reference=reference)
        drift.numbers = (_Shifts(drift.key, operand, reference),)
        return drift

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        for layer in target.part.layers:
            shift = yield from context.numbers(self.numbers[0], layer)
            own = target.view(target.part._replace(layers=range(layer, layer + 1)))
            yield from run(context, f"{self.blame.stage} (drift)", _FILE, {"shift": shift}, own, STEP=3)


class _Shifts(Numbers[Shift]):
    bulky = True  # they then last as long as a plan has the node, however many layers there are

    def __init__(self, key: Key, operand: Operand, reference: int) -> None:
        self.key, self._node, self._blame, self._reference = key, operand.node, operand.blame, reference
        self._descriptor, self._label = operand.descriptor, f"{operand.blame.stage} (drift)"
        self._region = operand.node.whole.region
        self._size = fft.quick_lengths(self._region.width)[0], fft.quick_lengths(self._region.height)[0]

    def cost(self, context: Context, index: Any) -> float:
        given = context.estimate(self._node, Part(range(index, index + 1), self._region))
        return given + spectra.cost(context, 9 * math.prod(self._size))

    def compute(self, context: Context, index: int) -> Work[Shift]:
        own, extent = _together(self._descriptor, index), self._descriptor.extent
        if index != own[0]:
            return (yield from context.numbers(self, own[0]))
        apart = (self._reference - index // extent.stride % extent.depth) * extent.stride
        if not apart:
            return 0.0, 0.0
        self._check_memory(context)
        fixed = yield from self._summed(context, [layer + apart for layer in own], keep=True)
        moved = yield from self._summed(context, own, keep=False)
        shift, middle = np.zeros(2), np.array(self._size) // 2
        for turn in range(_MOST_ROUNDS):
            found = yield from self._correlation(
                context, fixed, moved, shift, _REFINING if turn else _FINDING
            )
            peak = middle
            if not turn:
                row = yield from reduced(context, self._label, "PEAK", found, range(1), found.part.region)
                height, *place, _ = fetched(context, row)[0, 0]
                if not height > 0:  # one of the two is blank
                    break
                peak = np.clip(place, 1, np.array(self._size) - 2).astype(int)
            around = found.view(Part(range(1), Region(*peak, *peak + 1).grown(1, 1))).read(context.pool)
            step = (peak - middle + _vertex(around[0, :, :, 0].astype(float))) * (
                np.array(self._region[2:]) > 1
            )
            shift += step
            if turn and abs(step).max() < _SETTLED:
                break
        return float(shift[0]), float(shift[1])

    def _check_memory(self, context: Context) -> None:
        both = Part(range(2), Region(0, 0, *self._size))
        needed = 8 * self._region.area + 12 * both.pixels + spectra.scratch(both, 1)
        if excess := tiling.shortage(context, needed, context.pool.budget // 2, max(self._size)):
            raise StepError(
                f"{self._blame.stage}: It compares whole layers, which needs {excess}.", self._blame.step
            )

    def _summed(self, context: Context, layers: list[int], *, keep: bool) -> Work[Image]:
        """Of their planes, each less its mean and scaled to 1. Holes are filled: they would not move
        with the content, and so would match best where nothing is moved."""
        key, whole = (
            Key.of(("summed", self._node.key, layers), self._node.level),
            Part(range(1), self._region),
        )
        if total := context.cache.find(key, whole):
            return total
        for layer in layers:
            image = yield from self._whole(context, self._node, layer)
            planes = image.planes[: len(self._descriptor.measured_channels)]
            found = yield from extremes(context, self._label, image, planes, self._region)
            if any(one.has_holes for one in found):
                image = yield from self._whole(
                    context, Filled.of(Held.of(self._node, image), self._blame), layer
                )
            largest = (*(max(one.largest, 1e-37) for one in found), 1, 1, 1)[:4]
            means = yield from reduced(context, self._label, "MEAN", image, planes, self._region)
            uniforms = reading(image, planes.start) | {"means": means.texture, "largest": largest}
            uniforms |= {"planes": len(planes), "adds": int(bool(total)), "stored": (total or means).texture}
            total = blank(context, (*self._region[2:], 1), R32F)
            yield from run(context, self._label, _FILE, uniforms, total, 8, image.fold, STEP=0)
        assert total
        if keep:
            context.cache.add(key, total)
        return total

    def _whole(self, context: Context, node: Node, layer: int) -> Work[Image]:
        part = Part(range(layer, layer + 1), self._region)
        tasks = context.tasks(node, part, context.resolve)
        tasks[-1] = tasks[-1]._replace(keep=tasks[-1].keep and node is self._node)
        return (yield from context.perform(tasks)).view(part)

    def _correlation(
        self,
        context: Context,
        fixed: Image,
        moved: Image,
        shift: NDArray[np.float64],
        how: tuple[float, float],
    ) -> Work[Image]:
        """With `shift` at its middle."""
        whole, size = np.round(shift), self._size
        facts = {"size": self._region[2:], "padded": size, "how": how, "shift": tuple(shift.tolist())}
        facts |= {"whole": tuple(map(int, whole)), "fraction": tuple((shift - whole).tolist())}
        pair, waves = blank(context, (*size, 2), R32F), blank(context, (*size, 2), RG32F)
        given = {"stored": fixed.texture, "moved": moved.texture}
        yield from run(context, self._label, _FILE, facts | given, pair, STEP=1)
        yield from spectra.forward(context, self._label, pair, waves)
        del pair
        product = blank(context, (*size, 1), RG32F)
        yield from run(context, self._label, _FILE, facts | {"stored": waves.texture}, product, STEP=2)
        del waves
        correlation = blank(context, (*size, 1), R32F)
        yield from spectra.inverse(context, self._label, product, correlation)
        return correlation


def _together(given: Descriptor, layer: int) -> list[int]:
    """The layers that have one drift with this one."""
    for index, axis in enumerate(given.stack):
        if axis.name == "channel" and index != given.extent.axis:
            stride = replace(given.extent, axis=index).stride
            first = layer - layer // stride % axis.size * stride
            return list(range(first, first + axis.size * stride, stride))
    return [layer]


def _vertex(c: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the paraboloid through 3×3 values, within a pixel of their middle, as (x, y)."""
    slope = np.array([c[1, 2] - c[1, 0], c[2, 1] - c[0, 1]]) / 2
    twist = (c[2, 2] + c[0, 0] - c[0, 2] - c[2, 0]) / 4
    bend = np.array([[2 * c[1, 1] - c[1, 0] - c[1, 2], -twist], [-twist, 2 * c[1, 1] - c[0, 1] - c[2, 1]]])
    # Along stripes nothing bends, and nothing tells of a shift.
    bends, axes = np.linalg.eigh(bend)
    least = 1e-3 * abs(bends).max() or 1
    vertex: NDArray[np.float64] = np.clip(axes @ (axes.T @ slope / np.maximum(bends, least)), -1, 1)
    return vertex
