"""The nodes of one step: a call for each pass, and a loop where the stage repeats."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..affine import Affine
from ..errors import FloatscopeError
from ..language.chain import Step
from ..language.expression import Expression
from ..language.stage import INPUT, Pass, Read
from . import results
from .arguments import bind, runnable
from .cache import Key
from .calls import ALONG, Call, InputStatistics, Round
from .descriptor import Descriptor
from .footprints import (
    OWN_LAYERS,
    Across,
    Along,
    Broadcast,
    Everywhere,
    Halo,
    Mapped,
    Near,
    Positions,
    Reduced,
    Resliced,
    Selected,
    Shift,
)
from .loop import Loop
from .nodes import Blame, Given, Input, LayerSummary, Node
from .pairing import pairing
from .shader_job import ShaderJob


@dataclass(frozen=True)
class Use:
    """What a plan is for."""

    # A window evaluates it again and again with small changes, so each step's result is kept, and nothing
    # waits for the compiler.
    interactive: bool = False
    reads_buffers: bool = False  # what shaders leave in their buffers will be asked for


class StepNodes:
    """Raises FloatscopeError where the step cannot take these inputs, which go by port."""

    def __init__(
        self, index: int, step: Step, inputs: Mapping[str, Node], use: Use, blame: Blame | None = None
    ) -> None:
        first, self._use = inputs[INPUT], use
        step, given, self.notices = runnable(step, first.descriptor)
        self._given = given
        self._stage, self._level, self._blame = (
            step.stage,
            first.level,
            blame or Blame(index, step.stage.name),
        )
        stage = step.stage
        results.check_input(stage, given)
        self._shifts: dict[str, Shift] = {}  # by image
        others = {port: self._paired(index, port, inputs[port]) for port in stage.ports[1:]}
        self._seen, encoding = results.encodings(stage, given.encoding)
        self.lost_detail = max(
            results.lost_detail(node.encoding, self._seen) for node in (first, *others.values())
        )
        self._binding = bind(step, self._level, self._seen, given.extent)
        self._statistics = (
            InputStatistics(LayerSummary(first), self._mapping(first)) if stage.takes_statistics else None
        )

        descriptors = {image: node.descriptor for image, node in {"at": first, **others}.items()}
        job = ShaderJob(self._binding, descriptors, self._level) if stage.plain else None
        if job:
            job.check()
        channels = job.result_channels if job else results.channels(stage, [*descriptors.values()])
        measures_only = job and not job.plain.result
        self._exact = self._binding  # shapes come from the values at full resolution
        if self._level and (stage.region or stage.regrids):
            self._exact = bind(step, 0, self._seen, given.extent)
        self._moved = self._movement()
        result = given if measures_only else results.described(stage, given, channels, encoding)
        self._result = results.along_as_before(self._reshaped(result), given, first.descriptor)
        if stage.repeat and self._result.extent != given.extent:
            raise FloatscopeError("A stage that repeats must give a result of its input's shape.")

        constants = {"original": first, **others}
        rounds = self._binding.repeats
        if job and (job.carries_state or not rounds):
            self.result = self._round(first, constants, Round(0, rounds, all_at_once=True), last=True)
        else:
            self.result = self._rounds(first, constants, rounds)

    def _paired(self, index: int, port: str, node: Node) -> Node:
        shift, step, notice = pairing(self._stage, self._given, port, node.descriptor, self._level)
        self.notices += (notice,) if notice else ()
        if shift:
            self._shifts[port] = shift
        return StepNodes(index, step, {INPUT: node}, self._use, self._blame).result if step else node

    def _movement(self) -> Along | None:
        """Where the result has other layers than the input, which pixel and layer `at(p)` then reads."""
        stage, binding = self._stage, self._binding
        if stage.selection:
            return Selected(binding.span(stage.selection, self._given))
        return Resliced(bool(stage.reslice(binding.scope)), self._level) if stage.reslice else None

    def _reshaped(self, result: Descriptor) -> Descriptor:
        given, moved = self._given, self._moved
        if isinstance(moved, Selected):
            return result.with_axis(given.stack[given.extent.axis].selected(moved.positions))
        if isinstance(moved, Resliced):
            if given.grid.pixel_size and not given.layer_size:
                self.notices += (
                    "The layers have no even step in a unit of length, so it has no pixel size.",
                )
            return result.resliced(columns=moved.columns)
        if not self._stage.region:
            return result
        region = self._exact.region(given.extent)
        for image in ("at", "original", *self._stage.ports[1:]):
            own = self._shifts.get(image, Shift(0, 0))
            self._shifts[image] = Shift(
                own.x + (region.left >> self._level), own.y + (region.top >> self._level)
            )
        return result.cropped(region)

    def _rounds(self, state: Node, constants: Mapping[str, Node], rounds: int) -> Node:
        """The last round stands outside the loop, since it gives the result's encoding and a stage may treat
        it apart. So does the first, if it has to convert the input's."""
        if not rounds:
            return state
        first = 0
        # One round is not worth a loop.
        while first < rounds - 1 and (self._mapping(state) != (1, 0) or first == rounds - 2):
            state, first = self._round(state, constants, Round(first, rounds)), first + 1
        if first < rounds - 1:
            before = Given(key=Key(b"the round before", self._level), descriptor=self._inner)
            stand_ins = {
                name: Given(key=node.key, descriptor=node.descriptor) for name, node in constants.items()
            }
            state = Loop.of(
                self._round(before, stand_ins, Round(None, rounds)),
                before,
                state,
                {stand_ins[name]: node for name, node in constants.items()},
                range(first, rounds - 1),
                steady=not self._stage.reads_round,
                keep=self._use.interactive,
            )
        return self._round(state, constants, Round(rounds - 1, rounds), last=True)

    @cached_property
    def _inner(self) -> Descriptor:
        """Until the stage is done, its images stay as it sees them."""
        return results.changed(self._given, encoding=self._seen)

    def _round(self, state: Node, constants: Mapping[str, Node], round: Round, *, last: bool = False) -> Node:
        images = {"at": state, **constants}
        # A copy, because a cycle of references would keep the inputs' textures from the pool.
        many = self._stage.has_forms and len(self._stage.passes) > 1
        spares = partial(copy.copy(self)._spares, dict(images), round, last=last) if many else None
        for function in self._passes:
            done = last and function is self._passes[-1]
            images[function.name] = node = self._call(function, images, round, done=done)
            node.spares, spares = spares, None
        return node

    @cached_property
    def _passes(self) -> list[Pass]:
        """Those that the result needs with the step's values, in their order."""
        found, wanted = [], {self._stage.passes[-1].name}
        for function in reversed(self._stage.passes):
            if function.name in wanted:
                found.append(self._binding.chosen(function))
                wanted |= {read.image for read in found[-1].reads}
        return found[::-1]

    def _spares(self, inputs: Mapping[str, Node], round: Round, *, last: bool) -> list[Call]:
        images, calls = dict(inputs), []
        stand_ins = {one.function for function in self._stage.passes for _, one in function.stand_ins}
        for function in self._stage.passes:
            done = last and function is self._stage.passes[-1]
            calls += [self._call(one, images, round, done=done) for _, one in function.stand_ins]
            images[function.name] = call = self._call(function, images, round, done=done)
            calls += [call] * (function.name not in stand_ins)
        return calls

    def _call(self, function: Pass, images: Mapping[str, Node], round: Round, *, done: bool) -> Call:
        descriptor, to_read = self._result if done else self._inner, None
        if self._stage.regrids:
            descriptor, to_read = self._regridded(function, images, descriptor)
        return Call.of(
            self._level,
            descriptor=descriptor,
            to_read=to_read,
            cells=self._binding.cells(function),
            keep=done and self._use.interactive,
            blame=self._blame,
            binding=self._binding,
            function=function,
            reads=self._shader_reads(images) if self._stage.plain else self._reads(function, images, to_read),
            given=self._given,
            round=round,
            statistics=self._statistics if function.takes_statistics else None,
            interactive=self._use.interactive,
            reads_back=self._use.reads_buffers,
        )

    def _regridded(
        self, function: Pass, images: Mapping[str, Node], result: Descriptor
    ) -> tuple[Descriptor, Affine | None]:
        """A pass lies on the grid of what it reads, or where its `result grid` says from there."""
        read = [
            images[one.image].descriptor if one.image in self._pass_names else self._given
            for one in function.reads
        ] or [self._given]
        if len({(one.width, one.height, one.to_base) for one in read}) > 1:
            raise FloatscopeError(f"'{function.function}' reads images that lie on different grids.")
        if not function.grid:
            return result.on_grid_of(read[0]), None
        width, height, to_read = self._exact.grid(function)
        return result.on_grid_of(read[0]).regridded(width, height, to_read), to_read.at_level(self._level)

    @cached_property
    def _pass_names(self) -> set[str]:
        return {one.name for one in self._stage.passes}

    def _reads(self, function: Pass, images: Mapping[str, Node], to_read: Affine | None) -> dict[str, Input]:
        halo, cells, reads = self._binding.halo(function), self._binding.cells(function), {}
        if halo and function.run:  # a pixel needs what any pixel of its run does
            halo = halo[0] + function.run[0] - 1, halo[1] + function.run[1] - 1
        wanted = list(function.reads)
        passes_alpha = function.name == "process" and (
            function.returns == "vec3" or self._stage.channels == "colour"
        )
        if (
            passes_alpha
            and self._given.has_alpha
            and not any(read.image == "at" and read.own_layer for read in wanted)
        ):
            wanted = [*(read for read in wanted if read.image != "at"), _with_own(wanted)]
        for read in wanted:
            node = images[read.image]
            across: Across = self._shifts.get(read.image) or Halo(reader=cells)
            if to_read and halo:
                across = Mapped(to_read, *halo, reflects=self._stage.edge in ("reflect", "mirror"))
            elif read.around:
                across = Halo(*halo, cells) if halo else Everywhere()
            along = self._along(function, read)
            bounded = read.positions or isinstance(self._stage.layers, Expression)
            if read.across and read.own_layer and bounded and not isinstance(along, Reduced):
                # Its own layer may lie far from those, and one run of layers would take in all between.
                reads[read.image + ALONG], along = self._input(node, across, along), OWN_LAYERS
            reads[read.image] = self._input(node, across, along)
        return reads

    def _along(self, function: Pass, read: Read) -> Along:
        layers, depth = self._stage.layers, self._given.extent.depth
        reduces = layers == "reduce" and function.name == "process"
        if not (read.across or reduces):
            return self._moved or OWN_LAYERS
        if reduces and self._stage.span:
            span = self._binding.span(self._stage.span, self._given)
            return Reduced(span[0], span[-1])
        positions = self._binding.positions() if isinstance(layers, Expression) else list(read.positions)
        if isinstance(positions, int):
            return Near(positions)
        if not positions or max(positions) >= depth or (reduces and read.own_layer):
            positions = [0, depth - 1]
        return (Reduced if reduces else Positions)(min(positions), max(positions))

    def _shader_reads(self, images: Mapping[str, Node]) -> dict[str, Input]:
        """Its coordinates, atomics and shared memory all assume the whole image, so it is never tiled."""
        assert self._stage.plain
        ports, reads = self._stage.plain.ports, {}
        for image in ("at", *self._stage.ports[1:]):
            stacked = any(port.array for port in ports if (port.image or "at") == image)
            along = Positions(0, self._given.extent.depth - 1) if stacked else OWN_LAYERS
            reads[image] = self._input(images[image], Everywhere(), along)
        return reads

    def _input(self, node: Node, across: Across, along: Along) -> Input:
        broadcast = node.extent.layers < self._given.extent.layers
        axis = self._given.extent.axis
        turned = axis if along != OWN_LAYERS and node.extent.stack == self._given.extent.stack else None
        return Input(node, across, Broadcast() if broadcast else along, self._mapping(node), turned)

    def _mapping(self, node: Node) -> tuple[float, float]:
        return results.mapping(node.encoding, self._seen)


def _with_own(reads: list[Read]) -> Read:
    """The read of the input, which now takes the pixel's own alpha too."""
    before = next((read for read in reads if read.image == "at"), Read("at", around=False, across=False))
    return replace(before, own_layer=True)
