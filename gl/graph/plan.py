"""Turns a chain into nodes: a dispatch for each pass, and one for each run of per-pixel stages."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from ..codegen.dispatches import Call, dispatch
from ..errors import FloatscopeError, StepError
from ..geometry import Extent
from ..language.chain import SOURCE, Step, Tap, wire
from ..language.expression import Expression
from ..language.stage import Pass, Stage
from ..standalone import nodes as plain_nodes
from ..standalone.job import ShaderJob
from .arguments import Binding, bind, runnable
from .nodes import Along, Drawing, Input, Node, Upload
from .source import PLAIN, Encoding, Source

MAX_FUSED = 10
MAX_TEXTURES = 15  # a shader can count on 16, and one is for statistics


class Plan:
    """A chain on its sources. Raises StepError where a step cannot take its input.

    A `live` plan is evaluated again and again with small changes, so it keeps each stage's result and
    does not wait for the compiler. Any other also fuses per-pixel stages into the pass before them.
    """

    def __init__(self, sources: Mapping[str, Source], steps: Sequence[Step], *, live: bool = False) -> None:
        self.sources, self.steps, self.live = sources, tuple(steps), live
        self.runnable: list[Step] = []
        for index, step in enumerate(steps):
            with _blaming(index, step):
                self.runnable.append(step if step.bypass else runnable(step, sources[SOURCE].extent))
        self.wiring = wire(self.runnable, sources)
        self._levels: dict[int, _Builder] = {}
        self.root()

    def root(self, level: int = 0) -> Node:
        if level not in self._levels:
            self._levels[level] = _Builder(self, level)
        return self._levels[level].root

    @property
    def notices(self) -> tuple[tuple[int, str], ...]:
        """What the user must know to trust the result, by the position of the step. The source's is -1."""
        return tuple(self._levels[0].notices)

    @property
    def buffered(self) -> Mapping[int, plain_nodes.Whole]:
        """The plain shaders that leave something in buffers, at level 0, by the position of the step."""
        return self._levels[0].buffered


def input_plan(
    sources: Mapping[str, Source], steps: Sequence[Step], index: int, *, live: bool = False
) -> Plan:
    """The plan whose result is the input of step `index`."""
    return Plan(sources, [*steps[:index], replace(steps[index], bypass=True)], live=live)


@contextmanager
def _blaming(index: int, step: Step) -> Iterator[None]:
    try:
        yield
    except FloatscopeError as error:
        raise StepError(f"{step.stage.name}: {error}", index) from None


@dataclass(frozen=True)
class _Run:
    """Calls that no dispatch has been made for yet, because a per-pixel step may join them."""

    calls: tuple[Call, ...]
    extent: Extent
    encoding: Encoding

    def takes(self, stage: Stage, extent: Extent, seen: Encoding) -> bool:
        textures = sum(len(call.inputs) + len(call.binding.stage.derived) for call in self.calls)
        return (
            (self.extent, self.encoding) == (extent, seen)
            and any(read.image != "other" for read in stage.passes[0].reads)  # or these need not run at all
            and len(self.calls) < MAX_FUSED
            and textures + 1 + len(stage.derived) <= MAX_TEXTURES
            # It would have the first stage computed once for every channel.
            and not (stage.passes[0].sees_colour and self.calls[0].binding.stage.kind != "per pixel")
        )


class _Builder:
    def __init__(self, plan: Plan, level: int) -> None:
        self.notices: list[tuple[int, str]] = []
        self.buffered: dict[int, plain_nodes.Whole] = {}
        self._plan, self._level = plan, level
        self._results: dict[Tap, Node | _Run] = {}
        wiring = plan.wiring
        self._readers = Counter([wiring.result])
        for index in reversed(range(len(plan.steps))):
            if self._readers[index]:
                self._readers[wiring.inputs[index]] += 1
                self._readers[wiring.others[index]] += plan.runnable[index].stage.takes_other
        for index, step in enumerate(plan.runnable):
            if self._readers[index]:
                with _blaming(index, step):
                    self._results[index] = self._step(index, step)
        self.root = self._node(wiring.result)

    def _result(self, tap: Tap) -> Node | _Run:
        if isinstance(tap, str) and tap not in self._results:
            source = self._plan.sources[tap]
            node = self._results[tap] = _source_node(source, self._level)
            node.keep = self._plan.live or source.resident
            if source.encoding.lossy:
                text = (
                    "The values span more than float32 can, so the small ones count as 0. "
                    "Is the largest no data?"
                )
                self.notices.append((-1, text))
        return self._results[tap]

    def _node(self, tap: Tap) -> Node:
        result = self._result(tap)
        if isinstance(result, _Run):
            result = self._results[tap] = self._dispatch(result.calls, result.extent, result.encoding)
            result.keep = self._plan.live
        return result

    def _dispatch(self, calls: Sequence[Call], extent: Extent, encoding: Encoding) -> Node:
        ground = self._plan.sources[SOURCE].ground
        return dispatch(calls, extent, self._level, encoding, ground, hurry=self._plan.live)

    def _step(self, index: int, step: Step) -> Node | _Run:
        tap, stage = self._plan.wiring.inputs[index], step.stage
        given = self._result(tap)
        other = self._node(self._plan.wiring.others[index]) if stage.takes_other else None
        extent = _result_extent(stage, given.extent, other.extent if other else None)
        seen, encoding = _encodings(stage, given.encoding)
        for result in filter(None, (given, other)):
            self._check_precision(index, stage, result.encoding, seen)
        size = given.extent.region(self._level)
        facts = {"width": size.width, "height": size.height, "layer_count": given.extent.depth}
        binding = bind(step, self._level, seen, facts)

        if stage.plain:
            return self._plain(index, binding, self._node(tap), other, seen, encoding)
        if stage.kind == "per pixel" and len(stage.passes) == 1 and stage.repeat is None:
            joins = isinstance(given, _Run) and self._readers[tap] == 1 and given.takes(stage, extent, seen)
            images = {} if joins else {"at": self._node(tap), "original": self._node(tap)}
            call = _call(index, binding, stage.passes[0], images | ({"other": other} if other else {}), seen)
            return _Run(
                (*given.calls, call) if joins and isinstance(given, _Run) else (call,), extent, encoding
            )

        node = self._node(tap)
        images = {"original": node} | ({"other": other} if other else {})
        rounds = binding.repeats
        if stage.repeat and extent != given.extent:
            raise FloatscopeError("A stage that repeats must give a result of its input's shape.")
        for iteration in range(rounds):
            images["at"] = node
            for function in stage.passes:
                call = replace(_call(index, binding, function, images, seen), iteration=(iteration, rounds))
                last = function.name == "process"
                # Until the stage is done, its images stay as it sees them.
                done = last and iteration == rounds - 1
                if done and rounds == 1 and extent == given.extent and not self._plan.live:
                    return _Run((call,), extent, encoding)
                node = self._dispatch([call], extent if last else given.extent, encoding if done else seen)
                images[function.name] = node
        node.keep |= self._plan.live
        return node

    def _plain(
        self,
        index: int,
        binding: Binding,
        given: Node,
        other: Node | None,
        seen: Encoding,
        encoding: Encoding,
    ) -> Node:
        assert binding.stage.plain
        ports, inputs = binding.stage.plain.ports, {}
        for image, node in (("at", given), ("other", other)):
            if node:
                stack = any(port.array for port in ports if (port.image or "at") == image)
                inputs[image] = Input(node, None, "all" if stack else 0, _mapping(node, seen))
        job = ShaderJob(index, binding, inputs, self._plan.sources[SOURCE].ground, self._level)
        whole, result = plain_nodes.build(job, encoding)
        if any(block.written for block in job.plain.blocks):
            self.buffered[index] = whole
        return result

    def _check_precision(self, index: int, stage: Stage, given: Encoding, seen: Encoding) -> None:
        shift = abs(given.offset - seen.offset) / seen.scale
        if shift > 3e38 or not 2.0**-40 < given.scale / seen.scale < 2.0**40:
            raise FloatscopeError("Its input lies beyond the range of float32, which this stage computes in.")
        step = math.ldexp(seen.scale, math.frexp(shift)[1] - 24) if shift else 0.0
        if step > 2e-5 * given.spread > 0:
            text = f"It computes on true values in float32, so detail finer than {step:.2g} is lost."
            self.notices.append((index, f"{stage.name}: {text}"))


def _source_node(source: Source, level: int) -> Node:
    key, extent, encoding = source.key_at(level), source.extent, source.encoding
    if draw := source.draw:
        return Drawing(
            key=key,
            extent=extent,
            level=level,
            encoding=encoding,
            draw=lambda engine, target, _: draw(engine, target, level),
        )
    return Upload(
        key=key, extent=extent, level=level, encoding=encoding, read=partial(source.stored, level=level)
    )


def _call(index: int, binding: Binding, function: Pass, images: Mapping[str, Node], seen: Encoding) -> Call:
    stage, halo, cells = binding.stage, binding.halo(function), binding.cells(function)

    def connect(node: Node, around: bool = False, across: bool = False) -> Input:
        along: Along = 0
        if stage.layers == "reduce" and function.name == "process":
            along = "reduce"
        elif across:
            along = binding.count(stage.layers, "layers") if isinstance(stage.layers, Expression) else "all"
        return Input(node, halo if around else (0, 0), along, _mapping(node, seen), cells)

    inputs = {
        read.image: connect(images[read.image], read.around, read.across)
        for read in function.reads
        if read.image in images
    }
    if (
        "at" in images
        and "at" not in inputs
        and function.returns == "vec3"
        and images["at"].extent.channels > 3
    ):
        inputs["at"] = connect(images["at"])  # for its alpha
    statistics = connect(images["original"]) if function.takes_statistics else None
    return Call(index, binding, function, inputs, statistics, images["at"].extent if "at" in images else None)


def _mapping(node: Node, seen: Encoding) -> tuple[float, float]:
    return node.encoding.scale / seen.scale, (node.encoding.offset - seen.offset) / seen.scale


def _result_extent(stage: Stage, given: Extent, other: Extent | None) -> Extent:
    if other and not (
        (other.width, other.height) == (given.width, given.height) and other.layers in (1, given.layers)
    ):
        raise FloatscopeError(f"The second input is {other}, but the first is {given}.")
    channels = max(given.channels, other.channels if other else 1)
    if stage.passes[-1].returns == "vec3":
        channels = max(channels, 3)
    extent = replace(given, channels=1 if stage.one_channel else channels)
    if stage.layers is not None and given.depth == 1:
        raise FloatscopeError("This stage works across layers, and its input is a single image.")
    if stage.layers == "reduce" and stage.takes_statistics:
        raise FloatscopeError("A stage that reduces the layers cannot read its input's statistics.")
    return extent.without_axis() if stage.layers == "reduce" else extent


def _encodings(stage: Stage, given: Encoding) -> tuple[Encoding, Encoding]:
    """The encoding in which the stage sees its input, and that of its result."""
    match stage.offset:
        case "keeps":
            return given, given
        case "removes":
            return given, Encoding(scale=given.scale)
        case "ignores":
            return replace(given, scale=1.0), PLAIN
        case "cancels":
            return given, PLAIN
    return PLAIN, PLAIN
