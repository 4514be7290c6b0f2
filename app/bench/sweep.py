"""Times a slider at each of its values: the first call, while it is dragged, and at rest."""

import statistics
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from floatscope.gl import (
    BATCH,
    INTERACTIVE,
    SOURCE,
    ArraySource,
    Engine,
    FloatscopeError,
    Node,
    Part,
    Plan,
    Region,
    Settings,
    Stage,
    Step,
    StepError,
    Use,
    finish,
    read_values,
)

from ..data.dataset import from_array
from ..run import headless
from . import cases, jumps, rasters, sliders
from .sliders import Slider

_SECONDS = 0.015  # for one figure; a sweep has over a thousand
_RAMP = 0.6  # seconds in which a GPU raises its clock again, after idling through compiling or checks
# A stack has the pixels of the image, in the square of this many layers. The engine's operations, such as
# finding a drift, take milliseconds for a layer of any size, and get fewer.
_LAYERS_A_SIDE, _FEW_LAYERS_A_SIDE = 16, 3
_CORNER = 250  # not a multiple of any block's side
_GPU_NOISE, _SOFTWARE_NOISE = 1e-4, 5e-3  # seconds; no smaller difference is a jump


@dataclass(frozen=True)
class Point:
    """The times at one value, in seconds a frame."""

    value: float
    work: int
    first: float  # from planning to the result, with any compiling
    drag: float  # from planning to the result
    drag_device: float
    holes: float  # as `drag`, with 1% holes
    holes_device: float
    rest: float
    jumps: tuple[str, ...] = ()  # which of "drag", "holes" and "rest" jump from the value before


@dataclass(frozen=True)
class Swept:
    slider: Slider
    shape: tuple[int, ...]  # of the input: layers, rows and columns
    points: list[Point]


class _Inputs:
    """Terrain without and with holes, which stays on the device."""

    def __init__(self, size: int, layers: int) -> None:
        values = rasters.terrain(size, layers)
        self.shape = values.shape
        self.whole, self.holed = (
            replace(from_array(one).source(), resident=True)
            for one in (values, rasters.terrain(size, layers, holes=True))
        )
        sample = values.reshape(-1)[:: values.size // 100_000 | 1].astype(float)
        ranks = np.percentile(sample, [0, 2, 50, 98, 100]).tolist()
        self.figures: dict[str, float] = dict(zip(("low", "p2", "p50", "p98", "high"), ranks, strict=True))
        self.figures |= {"mean": sample.mean(), "std": sample.std(), "width": size, "height": size}


def sweep(stages: Sequence[Stage], size: int, settings: Settings) -> Generator[Swept, None, None]:
    """Each numeric slider of these stages. Software GL gets only a few values."""
    inputs: dict[int, _Inputs] = {}
    with headless.processor(settings) as processor:
        call, few = processor.thread.call, processor.thread.info.software
        for stage in stages:
            cuts = (_FEW_LAYERS_A_SIDE if stage.operations else _LAYERS_A_SIDE) if stage.takes_stack else 1
            if cuts not in inputs:
                inputs[cuts] = _Inputs(max(4, size // cuts), cuts**2)
                call(partial(_warm_up, inputs[cuts]))
            for slider in sliders.of_stage(stage, inputs[cuts].figures, few=few):
                yield Swept(slider, inputs[cuts].shape, call(partial(_points, slider, inputs[cuts])))


def _warm_up(inputs: _Inputs, engine: Engine) -> None:
    """With a sum over the input, so that no stage is compiled before its first call."""
    root = inputs.whole.node(0)
    cases.warm_up(engine, lambda: finish(engine.summary(root, root.whole, range(1))), _RAMP)


def _points(slider: Slider, inputs: _Inputs, engine: Engine) -> list[Point]:
    timer = _Timer(engine, slider, inputs)
    # All first calls come before any drag, which would compile for its neighbours.
    firsts = {value: first for value in slider.values if (first := timer.first_call(value)) is not None}
    if not firsts:
        _root(inputs.whole, slider.at(slider.values[0]), BATCH)  # raises the reason
    for value in firsts:
        timer.check(value)
    _warm_up(inputs, engine)
    points = [timer.point(value, first) for value, first in firsts.items()]
    noise = _SOFTWARE_NOISE if engine.info.software else _GPU_NOISE
    return points[:1] + [marked(slider, *pair, noise) for pair in pairwise(points)]


def marked(slider: Slider, before: Point, point: Point, noise: float) -> Point:
    growth = point.work / before.work
    if sliders.sets_the_work(slider.parameter) and before.value > 0:  # no halo tells of more rays, say
        growth = max(growth, point.value / before.value)
    times = {
        "drag": (before.drag_device, point.drag_device),
        "holes": (before.holes_device, point.holes_device),
        "rest": (before.rest, point.rest),
    }
    return replace(point, jumps=tuple(name for name in times if jumps.is_jump(*times[name], growth, noise)))


def _root(source: ArraySource, step: Step, use: Use) -> Node:
    return Plan({SOURCE: source}, [step], use).root()


class _Timer:
    def __init__(self, engine: Engine, slider: Slider, inputs: _Inputs) -> None:
        self._engine, self._slider, self._inputs = engine, slider, inputs
        for source in (inputs.whole, inputs.holed):
            self._compute(source.node(0))

    def first_call(self, value: float) -> float | None:
        """None where the stage refuses the value, as a crop does one that leaves nothing."""
        self._forget()
        start = time.perf_counter()
        try:
            root = _root(self._inputs.whole, self._slider.at(value), BATCH)
        except StepError:
            return None
        self._compute(root)
        return time.perf_counter() - start

    def check(self, value: float) -> None:
        step = self._slider.at(value)
        for source in (self._inputs.whole, self._inputs.holed):
            self._check(source, step, f"{step.stage.name} at {self._slider.parameter.name}={value:g}")

    def point(self, value: float, first: float) -> Point:
        step, inputs = self._slider.at(value), self._inputs
        values, root = sliders.nearby(self._slider.scale, value), _root(inputs.whole, step, BATCH)
        drag, holes = (self._drag(source, values) for source in (inputs.whole, inputs.holed))
        return Point(value, jumps.work(root), first, *drag, *holes, self._rest(root))

    def _frame(self, source: ArraySource, value: float) -> tuple[float, float]:
        """The seconds from planning to the result, and those on the device."""
        self._forget()
        self._engine.meter.measure(0)
        start = time.perf_counter()
        self._compute(_root(source, self._slider.at(value), INTERACTIVE))
        wall = time.perf_counter() - start
        return wall, sum(seconds for _, seconds in self._engine.meter.measure(0).passes)

    def _drag(self, source: ArraySource, values: Iterator[float]) -> tuple[float, float]:
        """Medians. The frames of a whole number's neighbour are not counted, or they would hide a jump."""
        frames: list[tuple[float, float]] = []
        start = time.perf_counter()
        # A frame that had to make a texture or a program is long by the clock alone, and is one of three.
        while _wants_more(len(frames), start) or (len(frames) < 3 and frames[-1][1] < _SECONDS):
            if self._slider.scale.stride:
                with suppress(FloatscopeError):  # the stage may refuse the neighbour
                    self._frame(source, next(values))
            frames.append(self._frame(source, next(values)))
        wall, device = map(statistics.median, zip(*frames, strict=True))
        return wall, device

    def _rest(self, root: Node) -> float:
        """In batches, as the fixed cases are, so that one frame is prepared while another is computed."""
        times: list[float] = []
        batch, start = 1, time.perf_counter()
        while _wants_more(len(times), start):
            since = time.perf_counter()
            self._compute(root, batch, afresh=True)
            times.append((time.perf_counter() - since) / batch)
            batch = max(1, min(20, int(_SECONDS / 4 / times[-1])))
        return statistics.median(times)

    def _check(self, source: ArraySource, step: Step, name: str) -> None:
        """The corner that is computed last must come out as it does alone, and holes must stay holes."""
        self._forget()
        root = _root(source, step, INTERACTIVE)
        self._compute(root)
        layers, (_, _, right, bottom) = root.whole
        left, top = (max(side // 2, side - _CORNER) for side in (right, bottom))
        corner = Part(layers[-1:], Region(left, top, right, bottom))
        result = finish(read_values(self._engine, root, corner))[0]  # from the cache
        uncached = replace(source, resident=False)  # only what the corner needs of it is uploaded
        alone = finish(read_values(self._engine, _root(uncached, step, BATCH), corner))[0]
        finite = alone[np.isfinite(alone)].astype(float)
        span = np.ptp(finite) if finite.size else 0
        cases.require(name, np.allclose(result, alone, 0, 1e-5 * span, equal_nan=True))
        if step.stage.group and step.stage.kind == "neighbourhood":  # others may make holes, or fill them
            given = source.read(layers[-1], slice(top, bottom, 1), slice(left, right, 1))
            cases.require(name, bool((np.isnan(result) == np.isnan(given)).all()))  # in each channel

    def _compute(self, root: Node, frames: int = 1, *, afresh: bool = False) -> None:
        for _ in range(frames):
            if afresh:
                self._forget()
            finish(self._engine.scan(root, root.whole, lambda _: None))
        self._engine.slicer.wait()

    def _forget(self) -> None:
        """All but the inputs, so that neither a result nor a loop's earlier rounds come from the cache."""
        self._engine.cache.retain({self._inputs.whole.digest, self._inputs.holed.digest})


def _wants_more(count: int, start: float) -> bool:
    """Three timings at least, unless each is so long that one will do."""
    return not count or time.perf_counter() - start < _SECONDS * (4 if count < 3 else 1)
