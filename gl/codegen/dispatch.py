"""The node that runs one kernel: a pass of a stage, and any per-pixel stages that are fused into it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..affine import Affine
from ..device.image import Image
from ..device.programs import ShaderError
from ..device.tables import Table
from ..device.texels import TexelFormat
from ..errors import StepError
from ..geometry import Part
from ..graph.calls import Found, InputStatistics
from ..graph.footprints import Along, Resliced, Selected, Shift, Spread
from ..graph.nodes import Context, Input, Node
from ..graph.ranged import Level
from ..language.clock import Clock
from ..work import Work
from .kernel import CUT_SHORT
from .variants import Candidates, Variants

_TIE = 16  # in 2⁻³² of a pixel: rounding then cannot put a place that is on a border just before it
_SLOT_NAMES = [(f"fs_slot{index}_image", f"fs_slot{index}_place") for index in range(256)]


@dataclass(eq=False, kw_only=True)
class Dispatch(Node):
    label: str
    steps: tuple[int, ...]  # the position in the chain of each of the kernel's members
    kernels: Candidates
    uniforms: Mapping[str, Any]  # all that are the same for every run
    iteration: int
    clock: Clock | None
    tables: Mapping[str, Table]
    statistics: InputStatistics | None
    found: tuple[Found, ...]  # by the names of their uniforms
    spares: Callable[[], list[Candidates]] | None  # those of Call.spares

    @property
    def format(self) -> TexelFormat:
        return self.kernels.format

    def in_round(self, iteration: int) -> Self:
        return self.varied(iteration=iteration)

    def cost(self, context: Context, part: Part) -> float:
        return context.state(Variants).cost(self.kernels, part.pixels * self.extent.channels)

    def scratch(self, context: Context, part: Part) -> int:
        run = self.kernels.general.members[0].function.run
        return context.passes.scratch(run, self.format, part.region) if run else 0

    def run(self, context: Context, target: Image, inputs: list[Image]) -> Work[None]:
        layers, region = target.part
        if len(layers) > 1 and any(isinstance(one.numbers, Level) for one in self.found):
            for layer in layers:  # each has its own
                yield from self.run(context, target.view(Part(range(layer, layer + 1), region)), inputs)
            return
        uniforms: dict[str, Any] = {"iteration": self.iteration}
        uniforms |= self.clock.uniforms(self.iteration) if self.clock else {}
        fold = 0
        if self.statistics:
            uniforms["fs_statistics"] = context.tables.texture(
                (yield from self._figures(context, target.part))
            )
            uniforms["fs_first_layer"] = target.part.layers.start
        for name, numbers, (factor, term) in self.found:
            found = yield from context.numbers(numbers, layers.start)
            uniforms[name] = tuple(number * factor + term for number in found)
        for name, table in self.tables.items():
            uniforms[name] = context.tables.texture(table)
        for one, image, (image_name, place_name) in zip(self.inputs, inputs, _SLOT_NAMES, strict=False):
            place = image.place
            if isinstance(one.across, Shift):
                place = (place[0] - one.across.x, place[1] - one.across.y, *place[2:])
            uniforms[image_name], uniforms[place_name] = image.texture, place
            fold = fold or image.fold
        variants = context.state(Variants)
        if self.spares and variants.lacks_spares(self.kernels):
            variants.compile_spares(self.spares(), fold)
        shader, cost_key = variants.choose(self.kernels, fold, target.part.pixels * target.channels)
        try:
            yield from context.passes.run(
                shader, uniforms, target, self.label, cost_key, self.kernels.taps, fold, self.uniforms
            )
        except ShaderError as error:
            named = {line.file for line in error.lines}
            members = zip(self.steps, self.kernels.general.members, strict=True)
            index = next((step for step, one in members if one.stage.lines[-1].file in named), self.steps[0])
            raise StepError(str(error), index) from error
        limited = context.info.software and shader.loops_freely
        if limited and (target.read(context.pool).view(np.uint32) == CUT_SHORT).any():
            raise StepError(
                f"{self.label}: Its loops make more than 65,535 rounds for one pixel, "
                "where software OpenGL ends them. Split the work into passes, or use a GPU.",
                self.steps[0],
            )

    def _figures(self, context: Context, part: Part) -> Work[Table]:
        """Each layer's statistics, as engine/stage.glsl reads them."""
        assert self.statistics
        entries: list[tuple[float, ...]] = []
        for layer in part.layers:
            summary = (yield from context.numbers(self.statistics.summary, layer)).mapped(
                *self.statistics.mapping
            )
            entries += [
                (summary.minimum, summary.maximum, summary.mean, summary.std),
                (summary.count, 0, 0, 0),
            ]
        with np.errstate(over="ignore"):
            return Table.of(entries)


def slot_uniforms(inputs: Sequence[Input]) -> dict[str, Any]:
    return {
        f"fs_slot{index}_{name}": value
        for index, one in enumerate(inputs)
        for name, value in (
            ("map", one.mapping),
            ("layered", int(one.node.extent.layers > 1)),
            ("bounds", one.node.whole.region[2:]),
            ("move", move(one.along)[1:]),
        )
    }


def move(along: Along) -> tuple[int, int, int]:
    """The kind and the two numbers that engine/slot.glsl takes."""
    if isinstance(along, Selected):
        return 1, along.positions.start, along.positions.step
    if isinstance(along, Spread):
        return 4, along.stride, along.count
    return (2 + along.columns, along.level, 0) if isinstance(along, Resliced) else (0, 0, 0)


def map_uniforms(to_read: Affine) -> dict[str, Any]:
    """Those of engine/locate.glsl: the map between pixels' centres, in fixed point."""
    x, y = to_read(0.5, 0.5)
    columns = {"across": (to_read.a, to_read.d), "down": (to_read.b, to_read.e), "corner": (x - 0.5, y - 0.5)}
    uniforms: dict[str, Any] = {}
    for name, pair in columns.items():
        scaled = [math.floor(part * 2**32) + _TIE * (name == "corner") for part in pair]
        bits = [(part + 2**31) % 2**32 - 2**31 for part in scaled]
        uniforms[f"fs_{name}_fixed"] = (*(part >> 32 for part in scaled), *bits)
        uniforms[f"fs_{name}_rest"] = tuple(part * 2**32 % 1 for part in pair)
    return uniforms
