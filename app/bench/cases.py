"""What is timed, and how each result is checked first."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import (
    BATCH,
    INTERACTIVE,
    RGBA8,
    SOURCE,
    Engine,
    FloatscopeError,
    Node,
    Palette,
    Parameter,
    Part,
    Plan,
    Range,
    Settings,
    Value,
    Weights,
    Work,
    finish,
    hold,
    limits,
    quantise,
    read_values,
)

from .. import api
from ..data.dataset import from_array
from ..exports import pictures
from ..recipe import Recipe, compose
from ..run import headless
from ..ui.controls.scale import Scale, scale_for
from . import rasters
from .sliders import nearby

Raster = NDArray[np.float32]

_CORNER = 128
# Seconds. An idle GPU lowers its clock to a fifth, and a kernel is specialised only after some use.
WARM_UP = 1.3
_FUSED = ("scale:factor=1.5", "clamp:min=0,max=900", "scale:offset=-3", "clamp:min=9,max=800") * 2


@dataclass(frozen=True)
class Case:
    name: str
    stages: tuple[str, ...] = ()
    preset: str | None = None
    ends_at: str = "floats"  # or "range", "picture", or "array" for the API from array to array
    dragged: tuple[str, str] | None = None  # a step or a stage, and its parameter that is new in every frame
    cached: bool = False  # as in a window, the steps that have not changed do not run again
    local: bool = True  # a corner comes out as it does alone, and holes stay; else the caller checks it
    kernel: tuple[int, ...] = ()  # the shape of the input of that name

    @property
    def recipe(self) -> Recipe:
        return compose(self.preset, self.stages, inputs=["kernel"] if self.kernel else [])


RELIEF = Case("relief, to RGBA8", preset="relief", ends_at="picture")
DRAGGED = (
    replace(RELIEF, name="relief, σ dragged", dragged=("gaussian", "sigma")),
    replace(RELIEF, name="relief, azimuth dragged", dragged=("hillshade", "azimuth")),
)
FILLING = Case("fill_holes", ("fill_holes",))
_VAT = Case("vat, to RGBA8", preset="vat", ends_at="picture")
_VAT_SLIDERS = {
    "azimuth": ("shade", "azimuth"),
    "a range": ("with_slope", "range"),
    "openness's radius": ("openness", "radius"),
}
CASES = (
    RELIEF,
    _VAT,
    *(
        replace(_VAT, name=f"vat, {name} dragged", dragged=one, cached=True)
        for name, one in _VAT_SLIDERS.items()
    ),
    FILLING,
    Case("8 per-pixel stages", _FUSED),
    Case("gaussian σ=4", ("gaussian:sigma=4",)),
    Case("sky_view 16×10", ("sky_view",)),
    Case("median 5×5", ("median:size=5",)),
    Case("opening 31×31", ("opening:size=31",)),
    Case("nlm 5×5 in 11×11", ("nlm",)),
    Case("spectrum", ("spectrum",)),
    Case("convolve 31×31", ("convolve",), kernel=(31, 31)),
    Case("deconvolve 31×31, 10 rounds", ("deconvolve:psf=kernel",), kernel=(31, 31)),
    Case("exact percentiles", ends_at="range"),
    Case("array, gaussian σ=4, array", ("gaussian:sigma=4",), ends_at="array"),
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    passes: dict[str, float]  # seconds on the device


def median_seconds(work: Callable[[], object], *, warm: bool = False) -> float:
    """`work` must wait for its own end. It is timed 3 to 200 times, after one run unless it is `warm`."""
    if not warm:
        work()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.4 and len(times) < 200):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def warm_up(engine: Engine, work: Callable[[], object], seconds: float = WARM_UP) -> None:
    """Repeats `work`, which must wait for its own end, until it runs as it does at rest."""
    programs = -1
    while programs != engine.slicer.first_runs:  # the device falls idle while a better kernel compiles
        programs, until = (
            engine.slicer.first_runs,
            time.perf_counter() + (0 if engine.info.software else seconds),
        )
        work()
        while time.perf_counter() < until:
            work()


def measure(case: Case, values: Raster, settings: Settings, *, by_layer: bool = False) -> Timing:
    """One whole recomputation, from a source on the device to a finished result there.

    Quick work is timed in batches of up to 20, each of which ends when the device has finished.
    """
    if case.ends_at == "array":
        call = partial(api.process, backend=settings.backend, tile=settings.tile, gpu_memory=settings.memory)
        _compare(case, call(values, *case.stages), call(values[:1, :_CORNER, :_CORNER], *case.stages))
        return Timing(median_seconds(partial(call, values, *case.stages), warm=True), {})
    with headless.processor(settings) as processor:
        dataset, recipe = from_array(values), case.recipe
        source = replace(dataset.source(), resident=True)
        inputs = {"kernel": from_array(rasters.bead(case.kernel))} if case.kernel else {}
        planned = processor.plan(dataset, recipe.steps, inputs=inputs)
        plan = Plan(
            {**planned.sources, SOURCE: source}, planned.steps, INTERACTIVE if case.dragged else BATCH
        )
        return processor.thread.call(lambda engine: _measure(engine, case, plan, values, by_layer))


def _measure(engine: Engine, case: Case, plan: Plan, values: Raster, by_layer: bool) -> Timing:
    root, recipe = plan.root(), case.recipe
    roots = (
        _dragged(engine, plan, *case.dragged, cached=case.cached) if case.dragged else _again(engine, plan)
    )
    colours = pictures.colours(recipe.display)
    parts = (
        [Part(range(layer, layer + 1), root.whole.region) for layer in root.whole.layers]
        if by_layer
        else [root.whole]
    )

    def frame(root: Node) -> Work[None]:
        if case.ends_at == "floats":
            for part in parts:
                yield from engine.scan(root, part, lambda _: None)
            return
        held = yield from hold(engine, root, root.whole)
        found = yield from limits.find(engine, held, root.whole, recipe.display)
        if case.ends_at == "picture":
            palette = Palette.of(engine, recipe.display, colours, found, root.extent.channels)
            yield from engine.scan(
                held, root.whole, lambda image: _drop(quantise(engine, image, palette, RGBA8))
            )

    def run(frames: int) -> None:
        for _ in range(frames):
            finish(frame(next(roots)))
        engine.slicer.wait()

    if case.local:
        _check(engine, case, plan, values)
    warm_up(engine, partial(run, 1 if engine.info.software else 5))
    engine.meter.measure(0)
    start = time.perf_counter()
    run(1)
    batch = max(1, min(20, int(0.02 / (time.perf_counter() - start))))
    passes = dict(engine.meter.measure(0).passes)
    return Timing(median_seconds(partial(run, batch), warm=True) / batch, passes)


def _again(engine: Engine, plan: Plan) -> Iterator[Node]:
    """Stages that read the whole image leave it in the cache for the next tile. Only the inputs stay."""
    kernels = {node.key.digest for node in plan.root().order() if isinstance(node, Weights)}
    while True:
        engine.cache.retain({plan.sources[SOURCE].digest, *kernels})
        engine.cache.drop_numbers()
        yield plan.root()


def _dragged(engine: Engine, plan: Plan, name: str, parameter: str, *, cached: bool) -> Iterator[Node]:
    """A window's root for each frame."""
    steps = list(plan.steps)
    index, step = next((i, step) for i, step in enumerate(steps) if name in (step.name, step.stage.name))
    for value in _values_near(step.stage.parameters[parameter], step.value(parameter)):
        steps[index] = step.with_values({parameter: value})
        plan = Plan(plan.sources, steps, INTERACTIVE, earlier=plan)
        engine.cache.retain(plan.digests() if cached else {plan.sources[SOURCE].digest})
        yield plan.root()


def _values_near(parameter: Parameter, start: Value) -> Iterator[Value]:
    if isinstance(start, int | float):
        return nearby(scale_for(parameter), start)
    ends = Range.parse(str(start))
    return (f"{ends.low},{high}" for high in nearby(Scale(ends.low, ends.high), ends.high))


def _drop(work: Work[object]) -> Work[None]:
    yield from work


def _check(engine: Engine, case: Case, plan: Plan, values: Raster) -> None:
    """Holes must stay as they are, the range must be NumPy's, and a corner must come out as it does alone."""
    root, display = plan.root(), case.recipe.display
    result = finish(read_values(engine, root, root.whole))[..., 0]
    if root.descriptor.is_spectrum:
        _compare_spectra(case, result[0], values[0])
        return
    fills = any(one.kind == "fill" for step in plan.steps for one in step.stage.operations)
    require(case.name, np.array_equal(np.isnan(result), np.isnan(values) & (not fills)))
    if case.ends_at != "floats" and limits.needs_values(display, root.descriptor):
        found = finish(limits.find(engine, finish(hold(engine, root, root.whole)), root.whole, display))
        expected = np.percentile(
            result[np.isfinite(result)].astype(float), [display.range.low, display.range.high]
        )
        require(case.name, np.allclose(found.ends(engine), expected, 1e-6))
    source = from_array(values[:1, :_CORNER, :_CORNER]).source()
    corner = Plan({**plan.sources, SOURCE: source}, plan.steps).root()
    _compare(case, result, finish(read_values(engine, corner, corner.whole))[..., 0])


def _compare_spectra(case: Case, result: Raster, values: Raster) -> None:
    """But for the mean, which would hide any error."""
    given = np.nan_to_num(values - np.nanmean(values, dtype=np.float64))
    expected = np.abs(np.fft.rfft2(given)).ravel()[1:]
    half = np.fft.ifftshift(result)[:, : values.shape[1] // 2 + 1].ravel()[1:]
    require(case.name, np.allclose(half, expected, 0, 1e-5 * expected.max(initial=0)))


def _compare(case: Case, result: Raster, corner: Raster) -> None:
    """The corner is small enough to get the general kernels, which the tests hold to outside references."""
    inner = np.s_[0, : _CORNER // 2, : _CORNER // 2]
    span = float(np.nanmax(result[0]) - np.nanmin(result[0]))
    require(case.name, np.allclose(result[inner], corner[inner], 0, 1e-5 * span, equal_nan=True))


def require(name: str, right: bool) -> None:
    if not right:
        raise FloatscopeError(f"{name} gave a wrong result on this device, so it was not timed.")
