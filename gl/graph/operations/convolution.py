"""`convolve` and `correlate`, in two or three dimensions: as sums, or by FFT where that is quicker."""

import functools
import math
import statistics
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...device.image import Image
from ...device.passes import Shader, engine_shader
from ...device.texels import R32F, RG32F
from ...errors import FloatscopeError, StepError
from ...geometry import Extent, Part, Run
from ...language.stage import EDGES
from ...work import Work
from ..cache import Key
from ..footprints import OWN_LAYERS, Across, Along, Broadcast, Everywhere, Halo, Near, Positions
from ..nodes import Context, Input, LayerSummary, Node
from ..summary import Summary
from . import blocks, fft
from .planes import Extremes, Operand, OperationNode, Size, each_run, extremes, reading
from .weights import Prepared, Sums

AUTO, DIRECT, BY_FFT = range(3)
_RUN = Run(1, 8)
_MOST_STEPS = 30_000  # of one run's loops; software GL ends them at 65,535
# The FFT's time in steps of the direct way for one pixel: for each texel and axis, and for launching it.
_FFT_STEPS = {"gpu": (9, 1e8), "software": (30, 1e5)}
# An FFT's rounding goes by a block's largest value. Beyond this multiple of the usual, it would show.
_OUTLIER = 2**16
_WORTH = 32  # times as long may the direct way then take
_FLAT = 2**29  # the depth of a stack whose planes have nothing to do with each other


class _Survey(NamedTuple):
    pivot: float  # as near to all values as 0 is, or nearer
    holes: bool
    outliers: bool


@dataclass(eq=False, kw_only=True)
class Convolution(OperationNode):
    """As SciPy's. The kernel's centre is at half its size, rounded down."""

    shape: Size  # of the kernel
    edge: str
    normalized: int
    method: int
    turned: bool  # the kernel is, through half a turn about its centre

    @classmethod
    def of(
        cls,
        operand: Operand,
        weights: Node,
        shape: Size,
        edge: str,
        normalized: int,
        method: int,
        *,
        turned: bool,
        like: Node | None,
    ) -> "Convolution":
        """`like` has its holes and outliers where the operand has."""
        if method == DIRECT and _steps(shape) > _MOST_STEPS:
            raise FloatscopeError(
                f"A kernel of {math.prod(shape):,} weights is too large for the direct method."
            )
        across: Across = Halo(shape[0] // 2, shape[1] // 2 + _RUN.height - 1)
        along: Along = Near(shape[2] // 2)
        if edge == "wrap":
            across = Everywhere()
            along = Positions(0, operand.descriptor.extent.depth - 1) if shape[2] > 1 else OWN_LAYERS
        inputs: tuple[Input, ...] = operand.input(across, along), Input(weights, Everywhere(), Broadcast())
        if like and like.whole == operand.node.whole and like.extent.channels == operand.node.extent.channels:
            inputs += (inputs[0]._replace(node=like),)
        return cls.made(
            operand, inputs, 1, shape=shape, edge=edge, normalized=normalized, method=method, turned=turned
        )

    def cost(self, context: Context, part: Part) -> float:
        if self._is_direct(context):
            return context.meter.cost(self._direct.key, self.values(part) * self._taps)
        texels = math.prod(blocks.layout(self._span(part), self.shape).size)
        return (1 + self._axes) * fft.cost(context, texels * self.values(part) // math.prod(self._span(part)))

    def scratch(self, context: Context, part: Part) -> int:
        """With holes, a third volume waits while two take turns. The kernel has a spectrum each way round."""
        if self._is_direct(context):
            return context.passes.scratch(_RUN, R32F, part.region)
        periods, size = blocks.layout(self._span(part), self.shape)
        return RG32F.bytes * (3 * math.prod(size) + 2 * math.prod(periods))

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        image, weights, *_ = inputs
        facts, stage = self._facts(weights, self._sums(context, weights)), self.blame.stage
        for planes in self._batches(target):
            if not self._is_direct(context):
                pivot, holes, outliers = yield from self._surveyed(context, inputs, target.part, planes)
                if not (outliers and self._is_direct(context, _WORTH)):
                    key, uniforms = self.inputs[1].node.key, facts | {"pivot": pivot}
                    by_fft = blocks.Blocks(context, f"{stage} (fft)", key, uniforms, self._macros)
                    yield from by_fft.convolve(image, target, planes, holes=holes)
                    continue
            shader, uniforms = self._direct, facts | reading(image, 0)
            for flat in each_run(target, planes):
                yield from context.passes.run(
                    shader, uniforms, flat, f"{stage} (direct)", shader.key, self._taps, image.fold
                )

    @functools.cached_property
    def _macros(self) -> dict[str, int]:
        sides = *self.whole.region[2:], self.extent.depth
        far = any(0 < own // 2 >= side - 1 for own, side in zip(self.shape, sides, strict=True))
        return {"EDGE": EDGES.index(self.edge), "FAR": int(far)}

    @functools.cached_property
    def _direct(self) -> Shader:
        return replace(engine_shader("operations/direct", **self._macros), layout=_RUN)

    @functools.cached_property
    def _axes(self) -> int:
        return 3 - self.shape.count(1)

    @property
    def _taps(self) -> int:
        return 4 + 3 * _steps(self.shape) // _RUN.height

    @property
    def _deep(self) -> bool:
        return self.shape[2] > 1

    def _span(self, part: Part) -> Size:
        """Of what is transformed at once."""
        planes = len(part.layers) * self.extent.channels
        depth = min(self.extent.depth, -(-len(part.layers) // self.extent.stride))
        return part.region.width, part.region.height, depth if self._deep else planes

    def _is_direct(self, context: Context, patience: int = 1) -> bool:
        """Whether that takes at most `patience` times as long. It goes by the whole raster, so that all tiles
        take the same way."""
        if not self._axes or self.method != AUTO:
            return not self._axes or self.method == DIRECT
        span, steps = self._span(self.whole), _steps(self.shape)
        each, once = _FFT_STEPS["software" if context.info.software else "gpu"]
        by_fft = each * self._axes * math.prod(blocks.layout(span, self.shape).size) + once
        return steps <= _MOST_STEPS and steps * math.prod(span) / _RUN.height <= patience * by_fft

    def _sums(self, context: Context, weights: Image) -> Sums:
        sums = context.state(Prepared).sums(self.inputs[1].node.key, weights)
        if not sums.magnitude < 2.0**126:
            raise StepError(
                f"{self.blame.stage}: The kernel's weights are too large for float32.", self.blame.step
            )
        if self.normalized and abs(sums.total) <= 1e-6 * sums.magnitude:
            raise StepError(
                f"{self.blame.stage}: The kernel's weights add up to 0, so it cannot be normalized.",
                self.blame.step,
            )
        return sums

    def _facts(self, weights: Image, sums: Sums) -> dict[str, Any]:
        """The uniforms of engine/operations/kernel.glsl."""
        scale = 2.0 ** max(-126, math.frexp(sums.magnitude)[1])
        gain, (factor, term) = 1 / sums.total if self.normalized else 1.0, self.inputs[0].mapping
        extent, total = self.extent, 1.0 if self.normalized else sums.total
        return {
            "weights": weights.texture,
            "kernel": self.shape,
            "lead": tuple(side // 2 if self.turned else (side - 1) // 2 for side in self.shape),
            "turned": int(self.turned),
            "bounds": (*self.whole.region[2:], extent.depth if self._deep else _FLAT),
            "plane_step": extent.stride * extent.channels if self._deep else 1,
            "weighing": (
                1 / scale,
                sums.total / scale,
                float(abs(sums.total) >= (1 - 1e-9) * sums.magnitude > 0),
            ),
            "gains_of": (factor * scale * gain, factor * total, term * total),
        }

    def _batches(self, target: Image) -> list[range]:
        """The planes that are transformed together."""
        if not self._deep:
            return target.runs()
        step, planes = self.extent.stride * self.extent.channels, target.planes
        block = step * self.extent.depth
        stacks = (
            range(max(start, planes.start), min(start + block, planes.stop))
            for start in range(planes.start // block * block, planes.stop, block)
        )
        return [stack[first::step] for stack in stacks for first in range(min(step, len(stack)))]

    def _surveyed(self, context: Context, inputs: list[Image], part: Part, planes: range) -> Work[_Survey]:
        """It waits for the device, so one look at the step's input serves all rounds, where that may."""
        if len(inputs) < 3:
            return (yield from self._survey(context, inputs[0], self.inputs[0].needed(part), planes))
        key, index = self.inputs[2].node.key, ("survey", inputs[2].part, planes, self._deep, self.edge)
        survey: _Survey | None = context.cache.find_numbers(key, index)
        if survey is None:
            survey = (yield from self._survey(context, inputs[2], inputs[2].part, planes))._replace(pivot=0)
            context.cache.add_numbers(key, index, survey, bulky=False)
        return survey

    def _survey(self, context: Context, image: Image, needed: Part, planes: range) -> Work[_Survey]:
        """Of all within `needed` that these planes may read."""
        region = needed.region
        read, rows = planes, list[Extremes]()
        if self._deep:
            block, every = planes.step * self.extent.depth, image.view(needed).planes
            stack = range(planes.start // block * block + planes.start % planes.step, every.stop, planes.step)
            read = stack[: self.extent.depth][max(0, -(-(every.start - stack.start) // planes.step)) :]
        for first in range(read.start, read[-1] + 1, context.pool.max_layers):
            some = range(first, min(first + context.pool.max_layers, read[-1] + 1))
            rows += yield from extremes(context, f"{self.blame.stage} (fft)", image, some, region)
        rows = rows[:: read.step]
        low, high = min(one.low for one in rows), max(one.high for one in rows)
        usual = statistics.median(one.usual for one in rows) if self._deep else 0
        return _Survey(
            min(max(0, low), high) if low <= high else 0,
            self.edge == "missing" or any(one.has_holes for one in rows),
            any(one.largest > _OUTLIER * (usual or one.usual) for one in rows),
        )


class StackSummary(LayerSummary):
    """Gives each layer the statistics of all those along the axis, which a kernel with layers mixes."""

    def __init__(self, counted: Node, given: Extent) -> None:
        super().__init__(counted)
        self.key, self._given = Key.of(("stack", counted.key, given), counted.level), given
        self._layers = LayerSummary(counted)

    def compute(self, context: Context, index: int) -> Work[Summary]:
        given, total = self._given, Summary()
        first = index - index // given.stride % given.depth * given.stride
        if index != first:
            return (yield from context.numbers(self, first))
        for layer in range(first, first + given.depth * given.stride, given.stride):
            total = total.merged((yield from context.numbers(self._layers, layer)))
        return total


def _steps(shape: Size) -> int:
    """Of one run's loops."""
    return shape[0] * (shape[1] + _RUN.height - 1) * shape[2]
