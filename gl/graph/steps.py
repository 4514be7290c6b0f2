"""The nodes of one step: a call for each pass, and a loop where the stage repeats."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..affine import Affine
from ..errors import FloatscopeError
from ..geometry import PIXELS
from ..language.chain import Step
from ..language.library import inner_stage
from ..language.stage import COMPONENTS, INPUT, OTHER, OWN_IMAGES, Pass, Stage
from . import limiting, operations, results, unfolding
from .arguments import bind, runnable
from .cache import Key
from .calls import Call, Found, InputStatistics, Round, timed_calls
from .descriptor import Descriptor
from .encoding import PLAIN, Encoding
from .footprints import OWN_LAYERS, Along, Resliced, Selected, Shift
from .loop import Loop
from .nodes import Blame, Given, Input, LayerSummary, Node
from .operations.convolution import StackSummary
from .operations.weights import Weights
from .pairing import pairing, selections, spreads
from .ranged import Ends, Level, range_of, stored_ends
from .shader_job import ShaderJob
from .step_reads import StepReads


@dataclass(frozen=True)
class Use:
    """What a plan is for."""

    # A window evaluates it again and again with small changes, so each step's result is kept, and nothing
    # waits for the compiler.
    interactive: bool = False
    reads_buffers: bool = False  # what shaders leave in their buffers will be asked for
    # A stage that carries on can magnify the last bit of a value. So it, and the steps that feed it, run
    # unfused and with their general kernels, in a window and in batch use alike.
    pinned: bool = False
    kept: frozenset[int | str] = frozenset()  # the steps and sources that later plans will read again


class StepNodes:
    """Raises FloatscopeError where the step cannot take these inputs, which go by port.

    `layers` narrows what it reads of some ports. `stage` takes the place of the step's own, once its formulas
    are filled in.
    """

    def __init__(
        self,
        blame: Blame,
        step: Step,
        inputs: Mapping[str, Node],
        use: Use,
        layers: Mapping[str, Along] = {},
        stage: Stage | None = None,
    ) -> None:
        whole, self._use, self._blame = inputs[INPUT], use, blame
        if unfolding.is_needed(step, whole.descriptor):
            inputs = {
                port: unfolding.Unfolded.of(node) if node.extent.channels > 1 else node
                for port, node in inputs.items()
            }
        first = inputs[INPUT]
        step, given, self.notices = runnable(step, first.descriptor)
        step = replace(step, stage=stage) if stage else step
        stage = self.stage = step.stage
        self._given, self._level = given, first.level
        results.check_input(stage, given)
        self.notices += results.axis_notes(step, given)
        self._shifts, self._layers = dict[str, Shift](), dict(layers)  # by image
        self._kernels = {
            port: Weights.of(inputs[port], port, given, self._level, blame)
            for port in step.ports
            if port in stage.kernel_ports
        }
        self.notices += tuple(note for one in self._kernels.values() for note in one.notices)
        others = {
            port: self._kernels.get(port) or self._paired(port, inputs[port]) for port in step.ports[1:]
        }
        self.seen, encoding = results.encodings(stage, given.encoding)
        # An input with a range of its own is another quantity, so it is not converted to match.
        ranged = {one.port: others[one.port] for one in stage.ranges if one.port in others}
        apart = {port: results.encodings(stage, node.encoding)[0] for port, node in ranged.items()}
        apart |= dict.fromkeys((*stage.true_ports, *stage.kernel_ports), PLAIN)
        self.lost_detail = max(
            results.lost_detail(node.encoding, apart.get(port, self.seen))
            * (port != INPUT or not operations.loses_no_detail(stage))
            for port, node in {INPUT: first, **others}.items()
        )
        fixed, self._found = _from_data(step, {"": first, **others}, {"": self.seen, **apart})
        self._binding = self._exact = bind(step, self._level, self.seen, given, fixed)
        if self._level and (stage.region or stage.regrids):  # shapes come from the values at full resolution
            self._exact = bind(step, 0, self.seen, given)
        self._reads = StepReads(self._binding, given, self.seen, self._shifts, self._layers, apart)
        self._statistics = None
        if stage.takes_statistics:
            deep = any(one.shape[2] > 1 for one in self._kernels.values())
            summary = StackSummary(first, given.extent) if deep else LayerSummary(first)
            self._statistics = InputStatistics(summary, self._reads.mapping(first))

        descriptors = {image: node.descriptor for image, node in {"at": first, **others}.items()}
        job = ShaderJob(self._binding, descriptors, self._level) if stage.plain else None
        if job:
            job.check()
        described = [given, *(node.descriptor for node in others.values())]
        channels = job.result_channels if job else results.channels(stage, described)
        result = (
            given if job and not job.plain.result else results.described(stage, described, channels, encoding)
        )
        by_port = dict(zip((INPUT, *others), described, strict=True))
        result = results.changed(result, painted=results.painted(stage, blame.step, by_port, channels))
        self._result = results.along_as_before(self._reshaped(result), given, first.descriptor)
        if stage.repeat and (
            result.layers != given.layers or not (stage.packs or channels == given.channels)
        ):
            raise FloatscopeError("A stage that repeats must give a result of its input's shape.")

        if stage.carries_on and (moving := [call for node in inputs.values() for call in timed_calls(node)]):
            raise FloatscopeError(
                f"It carries on from frame to frame, so its input must stand still, and "
                f"'{moving[0].stage.name}' changes with time. Join the two in one stage."
            )

        constants = {"original": first, **others}
        rounds = self._binding.rounds
        self._last: tuple[dict[str, Node], Round] | None = None  # what the last round starts from
        if job and (job.carries_state or not rounds):
            self.result = self._round(first, constants, Round(0, rounds, all_at_once=True), last=True)
        else:
            self.result = self._rounds(first, constants, rounds)
        self.main = self.result  # of the stage's own last pass
        if self.result.descriptor.packed:
            self.result = self._copy(self.result, self._result.on_grid_of(self.result.descriptor))
        if step.channels and (
            limit := limiting.step(step.channels, whole.descriptor, self.result.descriptor)
        ):
            merged = StepNodes(blame, limit.step, {INPUT: whole, OTHER: self.result}, use, limit.layers)
            self.result, self.lost_detail = merged.result, max(self.lost_detail, merged.lost_detail)

    def last_round(self, name: str, reader: Pass | None = None) -> Node:
        """One pass in the last round, whether or not the result needs it. `reader` takes its place."""
        if self._last is None:
            raise FloatscopeError("With no rounds, it computes no pass.")
        images, round = dict(self._last[0]), self._last[1]
        for function in map(self._binding.chosen, self.stage.passes):
            if function.name == name:
                break
            if self._has_operands(function, images):
                images[function.name] = self._pass(function, images, round, done=False)
        return self._pass(reader or function, images, round, done=function.name == "process")

    def _paired(self, port: str, node: Node) -> Node:
        given = self._given
        for selection in selections(given, node.descriptor):
            node = StepNodes(self._blame, selection, {INPUT: node}, self._use).result
        shift, step, notice = pairing(self.stage, given, port, node.descriptor, self._level)
        self.notices += (notice,) if notice else ()
        if shift:
            self._shifts[port] = shift
        if step:
            node = StepNodes(self._blame, step, {INPUT: node}, self._use).result
        for described, along in spreads(given, node.descriptor):
            node = self._copy(node, described, along)
        return node

    def _copy(self, node: Node, descriptor: Descriptor, along: Along = OWN_LAYERS) -> Call:
        stage = inner_stage("copy")
        return Call.of(
            self._level,
            descriptor=descriptor,
            cells=PIXELS,
            keep=self._use.interactive,
            blame=self._blame,
            binding=bind(Step(stage), self._level, node.encoding, descriptor),
            function=stage.passes[0],
            reads={"at": Input(node, along=along)},
            given=descriptor,
            round=Round(0, 1),
            statistics=None,
            interactive=self._use.interactive,
        )

    def _reshaped(self, result: Descriptor) -> Descriptor:
        """It also notes which pixel and layer `at(p)` then reads."""
        stage, given = self.stage, self._given
        if stage.selection:
            positions = self._binding.span(stage.selection, given)
            self._layers |= dict.fromkeys(OWN_IMAGES, Selected(positions))
            return result.with_axis(given.stack[given.extent.axis].selected(positions))
        if stage.reslice:
            columns = bool(stage.reslice(self._binding.scope))
            self._layers |= dict.fromkeys(OWN_IMAGES, Resliced(columns, self._level))
            return result.resliced(columns=columns)
        if not stage.region:
            return result
        region = self._exact.region(given.extent)
        left, top = region.left >> self._level, region.top >> self._level
        for image in (*OWN_IMAGES, *stage.ports[1:]):
            own = self._shifts.get(image, Shift(0, 0))
            self._shifts[image] = Shift(own.x + left, own.y + top)
        return result.cropped(region)

    def _rounds(self, state: Node, constants: Mapping[str, Node], rounds: int) -> Node:
        """The last round stands outside the loop, since it gives the result's encoding and a stage may treat
        it apart. So does the first, if it has to convert the input's, or to pack its channels."""
        if not rounds:
            return state
        first = 0
        # One round is not worth a loop.
        while first < rounds - 1 and (
            self._reads.mapping(state) != (1, 0) or first == rounds - 2 or (self.stage.packs and not first)
        ):
            state, first = self._round(state, constants, Round(first, rounds)), first + 1
        if first < rounds - 1:
            before = Given(key=Key(b"the round before", self._level), descriptor=self._packed(self._inner))
            stand_ins = {
                name: Given(key=node.key, descriptor=node.descriptor) for name, node in constants.items()
            }
            state = Loop.of(
                self._round(before, stand_ins, Round(None, rounds)),
                before,
                state,
                {stand_ins[name]: node for name, node in constants.items()},
                range(first, rounds - 1),
                steady=not (self.stage.reads_round or self.stage.reads_clock),
                keep=self._use.interactive or self.stage.carries_on,
                endless=self.stage.carries_on,
            )
        return self._round(state, constants, Round(rounds - 1, rounds), last=True)

    @cached_property
    def _inner(self) -> Descriptor:
        """Until the stage is done, its images stay as it sees them."""
        channels = 1 if self.stage.packs else self._given.channels
        return results.changed(self._given, encoding=self.seen, channels=channels)

    def _packed(self, descriptor: Descriptor) -> Descriptor:
        """Of what `process` gives."""
        if not self.stage.packs:
            return descriptor
        return replace(descriptor, channels=1, packed=COMPONENTS[self.stage.passes[-1].returns])

    def _round(self, state: Node, constants: Mapping[str, Node], round: Round, *, last: bool = False) -> Node:
        images = {"at": state, **constants}
        self._last = (dict(images), round) if last else None
        # A copy, because a cycle of references would keep the inputs' textures from the pool.
        many = self.stage.has_forms and len(self.stage.passes) > 1
        many = many and not any(one.operation for one in self.passes)
        spares = partial(copy.copy(self)._spares, dict(images), round, last=last) if many else None
        for function in self.passes:
            done = last and function is self.passes[-1]
            images[function.name] = node = self._pass(function, images, round, done=done)
            if isinstance(node, Call):
                node.spares, spares = spares, None
        return node

    @cached_property
    def passes(self) -> list[Pass]:
        """Those that the result needs with the step's values, in their order."""
        found, wanted = [], {self.stage.passes[-1].name}
        for function in reversed(self.stage.passes):
            if function.name in wanted:
                found.append(self._binding.chosen(function))
                wanted |= {read.image for read in found[-1].reads}
        return found[::-1]

    def _spares(self, inputs: Mapping[str, Node], round: Round, *, last: bool) -> list[Call]:
        images, calls = dict(inputs), []
        stand_ins = {one.function for function in self.stage.passes for _, one in function.stand_ins}
        for function in self.stage.passes:
            if function.operation or not self._has_operands(function, images):
                continue
            done = last and function is self.stage.passes[-1]
            others = (one for _, one in function.stand_ins if self._has_operands(one, images))
            calls += [self._call(one, images, round, done=done) for one in others]
            images[function.name] = call = self._call(function, images, round, done=done)
            calls += [call] * (function.name not in stand_ins)
        return calls

    def _has_operands(self, function: Pass, images: Mapping[str, Node]) -> bool:
        """False for an operation on an input that is not wired, and for what follows from one."""
        needed = (one.image for one in function.reads if function.operation or one.image in self._pass_names)
        return all(image in images for image in needed)

    def _pass(self, function: Pass, images: Mapping[str, Node], round: Round, *, done: bool) -> Node:
        if not function.operation:
            call = self._call(function, images, round, done=done)
            return operations.in_place_of(call) or call
        if not self._has_operands(function, images):
            raise FloatscopeError(f"The pass '{function.name}' needs an input that is not wired.")
        return operations.node(function.operation, images, self._kernels, self._reads, self._blame)

    def _call(self, function: Pass, images: Mapping[str, Node], round: Round, *, done: bool) -> Call:
        descriptor, to_read = self._result if done else self._inner, None
        descriptor = descriptor.in_frequencies if function.in_frequencies else descriptor
        if self.stage.regrids:
            descriptor, to_read = self._regridded(function, images, descriptor)
        return Call.of(
            self._level,
            descriptor=self._packed(descriptor) if function.packs else descriptor,
            to_read=to_read,
            cells=self._binding.cells(function),
            keep=done and self._use.interactive and not function.packs,
            blame=self._blame,
            binding=self._binding,
            function=function,
            reads=self._reads.of(function, images, to_read),
            given=self._given,
            round=round,
            statistics=self._statistics if function.takes_statistics else None,
            found=tuple(one for one in self._found if one.name in function.names),
            interactive=self._use.interactive,
            reads_back=self._use.reads_buffers,
            pinned=self._use.pinned,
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
        return {one.name for one in self.stage.passes}


def _from_data(
    step: Step, inputs: Mapping[str, Node], seen: Mapping[str, Encoding]
) -> tuple[dict[str, tuple[float, float]], list[Found]]:
    """The ranges that are numbers, and what comes from the data. Both mappings go by `Parameter.port`."""
    fixed, found = {}, []
    for one in step.stage.ranges:
        if (node := inputs.get(one.port)) is None:
            fixed[one.name] = 0.0, 1.0
        elif (wanted := range_of(step, one, node.descriptor)).mode == "fixed":
            fixed[one.name] = stored_ends(wanted, seen[one.port])
        else:
            mapping = results.mapping(node.encoding, seen[one.port])
            found.append(Found(one.name, Ends(node, wanted), mapping))
    for one in step.stage.parameters.values():
        if method := step.method(one):
            mapping = results.mapping(inputs[""].encoding, seen[""])
            found.append(Found(one.name, Level(inputs[""], method), mapping))
    return fixed, found
