"""Times a user's own chain on their own data: as a whole, and step by step."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from floatscope.gl import (
    COMPILE,
    READ,
    SOURCE,
    UPLOAD,
    ArraySource,
    Computed,
    Engine,
    Ledger,
    Node,
    Part,
    Plan,
    Positions,
    Source,
    Step,
    Work,
    schedule,
)

from ..data.dataset import Content
from ..data.inputs import Inputs
from ..recipe import Recipe, parse_spec
from ..run.frame_log import FrameLog
from ..run.frame_times import FrameTimes, by_steps, titles
from ..run.processor import Processor, selected

_COPY = "// copy\nfloat process(ivec2 p) { return at(p); }"
_WARM_UP = 1.3  # seconds; an idle GPU lowers its clock, and a kernel is specialised only after some use
_SECONDS = 1.0  # for which each thing is timed
_LEAST_RUNS, _MOST_RUNS = 3, 500


class Timed(NamedTuple):
    """One step, run alone."""

    title: str
    seconds: float  # on the device
    traffic: int  # bytes that its passes read and write, each image counted once a pass
    passes: dict[str, float]  # as FrameTimes.passes gives them

    @property
    def bandwidth(self) -> float:
        return self.traffic / self.seconds


@dataclass(frozen=True)
class ChainTiming:
    pixels: int  # of the result
    first: FrameTimes  # with reading, uploading and compiling
    frames: list[FrameTimes]  # the whole chain as `render` runs it, from data that is on the device
    steps: list[Timed]
    copy: Timed

    @property
    def seconds(self) -> float:
        return statistics.median(frame.work.seconds for frame in self.frames)

    @property
    def streaming(self) -> float:
        """The seconds of a frame that go into reading data which has no room to stay on the device."""
        return statistics.median(frame.phases[READ] + frame.phases[UPLOAD] for frame in self.frames)


def measure(
    processor: Processor, dataset: Content, recipe: Recipe, inputs: Inputs, layer: int, log: FrameLog | None
) -> ChainTiming:
    """One layer of the float result. `log` gets the timed frames of the whole chain."""
    planned = processor.plan(dataset.viewed(recipe.mesh), recipe.steps, inputs=inputs, align=recipe.align)
    sources = {name: _resident(source) for name, source in planned.sources.items()}
    plan = Plan(sources, planned.steps)
    part = selected(plan.result.extent, layer)
    frame = partial(_frame, processor, sources, plan.steps)
    tracing = bool(log and log.is_trace)
    first = frame(plan.result, part, tracing)
    frames = _repeated(processor, partial(frame, plan.result, part, tracing))
    if log:
        for one in frames:
            log.add(one)
    apart = _repeated(processor, partial(frame, schedule(plan.result, apart=True), part, True))
    copy = Plan({SOURCE: sources[SOURCE]}, [parse_spec(_COPY)])
    copied = selected(copy.result.extent, min(layer, copy.result.extent.layers - 1))
    copies = _repeated(processor, partial(_frame, processor, sources, copy.steps, copy.result, copied, True))
    (floor,) = _by_step(copies, ["copy"])
    return ChainTiming(part.pixels, first, frames, _by_step(apart, titles(plan.steps)), floor)


def _resident(source: Source) -> Source:
    return replace(source, resident=True) if isinstance(source, ArraySource) else source


def _frame(
    processor: Processor,
    sources: Mapping[str, Source],
    steps: tuple[Step, ...],
    root: Node,
    part: Part,
    detailed: bool,
) -> FrameTimes:
    def compute(engine: Engine) -> Work[Computed]:
        yield from engine.scan(root, part, lambda _: None)
        engine.slicer.wait()
        work, pool = engine.meter.measure(), engine.pool
        return Computed(work, steps, False, True, work.began, pool.allocated, pool.budget)

    def afresh(engine: Engine, _: object) -> Work[Computed]:
        engine.cache.retain({source.digest for source in sources.values()})
        engine.cache.drop_numbers()
        engine.meter.detailed = detailed
        try:
            return (yield from engine.meter.booking(Ledger(), compute(engine)))
        finally:
            engine.meter.detailed = False

    return FrameTimes(processor.run(afresh), len(steps))


def _repeated(processor: Processor, frame: Callable[[], FrameTimes]) -> list[FrameTimes]:
    """Frames at rest. One that compiles anything starts the count again."""
    warm_up = 0 if processor.thread.info.software else _WARM_UP
    frames: list[FrameTimes] = []
    start = time.perf_counter() + warm_up
    while len(frames) < _LEAST_RUNS or (time.perf_counter() < start + _SECONDS and len(frames) < _MOST_RUNS):
        one = frame()
        if one.phases[COMPILE]:
            frames, start = [], time.perf_counter() + warm_up
        elif one.work.began >= start:
            frames.append(one)
    return frames


def _by_step(frames: list[FrameTimes], names: list[str]) -> list[Timed]:
    traffic = by_steps(frames[-1].work.traffic.items())

    def timed(steps: Positions) -> Timed:
        each = [one.passes(steps) for one in frames]
        passes = {name: statistics.median(one.get(name, 0) for one in each) for name in each[-1]}
        seconds = statistics.median(one.steps.get(steps, 0) for one in frames)
        return Timed(names[steps[0]], seconds, int(traffic[steps]), passes)

    return list(map(timed, frames[-1].steps))
