"""The window's end of the engine's thread: requests go in, and signals come out."""

import atexit
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Signal

from floatscope.gl import (
    INPUT,
    INTERACTIVE,
    Analysis,
    Engine,
    EngineThread,
    FloatscopeError,
    Frame,
    Live,
    Plan,
    Request,
    Settings,
    Step,
    View,
    Work,
    before,
    rough_analysis,
    rough_figures,
    settle,
)

from ...data.dataset import Content
from ...data.inputs import NO_INPUTS, Inputs, named_sources
from ...exports import pictures
from ...measure.shapes import Pixel
from ...recipe import Recipe
from ...run.processor import Processor
from ..document import Subject
from .gl_context import SharedContext
from .inquiry import Inquiry
from .mailbox import Mailbox
from .resets import Resets
from .values import Values

RangeInput = tuple[dict[str, float], Analysis]  # the figures and the histogram of what a range is about


class EngineFault(FloatscopeError):
    """A bug on the engine's thread, which is its cause."""


@dataclass(frozen=True)
class Probe:
    """Exact values at one pixel, one a channel. `source` is empty where the result has lost an axis."""

    column: int
    row: int
    source: tuple[Any, ...]
    result: tuple[Any, ...]
    source_pixel: Pixel | None = None  # at its centre, where the two grids' pixels do not coincide
    names: tuple[str, ...] = ()  # of the result's channels, where a stage has named them
    painted: tuple[tuple[str, tuple[Any, ...], str], ...] = ()  # the title, values and unit under each paint


class Renderer(QObject):
    """Raises FloatscopeError where there is no usable OpenGL. All its signals arrive on the UI thread."""

    frame_ready = Signal(object)  # Frame
    analysed = Signal(object)  # Analysis
    settled = Signal(object)  # the Request whose exact frame and analysis have both been sent
    failed = Signal(object)  # FloatscopeError; the last frame stays
    probed = Signal(object)  # Probe
    source_ready = Signal(object)  # Frame
    source_failed = Signal(object)  # the exception
    source_analysed = Signal(object)  # Analysis

    def __init__(self, settings: Settings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._mailbox = Mailbox(self)
        self._context, self._live = SharedContext(self), Live(self)
        self._source = Live(_SourceListener(self, self._mailbox), guest=True)
        self.resets = Resets(self._live, self._source, self)
        self._thread = EngineThread(self._context.connect, settings, self.resets, self.resets)
        self.resets.noticed.connect(self._thread.abandon)
        self.resets.renewed.connect(self._context.mark)
        self.resets.failed.connect(self.failed)
        self.settled.connect(self.resets.note_finished)
        self._frame: Frame | None = None
        self._newest: Frame | None = None
        self._probing: Inquiry[Probe] = Inquiry(self)
        self._probing.changed.connect(self._answer_probe)
        self.device = self._thread.info
        self.processor = Processor(self._thread, shares_sources=True)
        atexit.register(self._thread.close)

    @property
    def live(self) -> Live:
        """For the monitor, which looks at how its work stands."""
        return self._live

    @property
    def is_probing(self) -> bool:
        return not self._probing.current

    def show(
        self,
        dataset: Content,
        recipe: Recipe,
        *,
        layer: int = 0,
        continuous: bool = False,
        inputs: Inputs = NO_INPUTS,
    ) -> None:
        """Cheap. Of several requests, the newest wins."""
        try:
            raster = dataset.viewed(recipe.mesh)
        except FloatscopeError as error:
            self.on_failure(error)
            return
        self._live.request = _subject(dataset, recipe, inputs, raster, layer, continuous)
        self._thread.wake()

    def show_source(self, raster: Content, recipe: Recipe, inputs: Inputs, layer: int) -> Request:
        """What the result is compared with. Answered by `source_ready`, until `drop_source`."""
        self._source.request = request = _subject(raster, recipe, inputs, raster, layer, False)
        self._thread.wake()
        return request

    def drop_source(self) -> None:
        self._source.request = None
        self._thread.wake()

    def look(self, view: View) -> None:
        self._live.view = self._source.view = view
        self._thread.wake()

    def take(self, frame: Frame) -> None:
        """Says that a frame is being presented. The engine computes one frame ahead, or two if slow."""
        if frame is not self._live.taken:
            self._live.taken = frame
            self._thread.wake()

    def prefetch(self, layers: Sequence[int]) -> None:
        """Layers to compute after the next request, if there is time."""
        self._live.upcoming = tuple(layers)

    def probe(self, column: int, row: int) -> None:
        """Answered by `probed`, for the frame on screen. It never gives a preview's value."""
        frame, pixel = self._frame, Pixel(column, row)
        if frame and frame.extent.region().contains(pixel.bounds):
            self._probing.ask(object(), lambda check: _probe(Values(frame, self.processor, check), pixel))

    def settle(self, dataset: Content, recipe: Recipe, inputs: Inputs) -> Future[tuple[Step, ...]]:
        """The steps with the defaults that come from the data."""

        def work(engine: Engine) -> Work[tuple[Step, ...]]:
            sources = named_sources(dataset.viewed(recipe.mesh), inputs, recipe.align, shared=True)
            return settle(engine, sources, recipe.steps, INTERACTIVE)

        return self._thread.submit(work)

    def slider_figures(
        self, dataset: Content, recipe: Recipe, index: int, layer: int, inputs: Inputs
    ) -> Future[dict[str, float]]:
        """Of one layer of a step's input, perhaps of a preview: good only for a slider's span."""

        def work(engine: Engine) -> Work[dict[str, float]]:
            sources = named_sources(dataset.viewed(recipe.mesh), inputs, recipe.align, shared=True)
            return rough_figures(engine, Plan(sources, before(recipe.steps, index), INTERACTIVE), layer)

        return self._thread.submit(work)

    def range_input(
        self, dataset: Content, recipe: Recipe, index: int, name: str, layer: int, inputs: Inputs
    ) -> Future[RangeInput | None]:
        """Likewise, of what a step's range parameter is about. None where that is painted, and takes none."""
        step = recipe.steps[index]
        reader = step.with_links({INPUT: step.label(step.stage.parameters[name].port or INPUT)})

        def work(engine: Engine) -> Work[RangeInput | None]:
            sources = named_sources(dataset.viewed(recipe.mesh), inputs, recipe.align, shared=True)
            plan = Plan(sources, before((*recipe.steps[:index], reader), index), INTERACTIVE)
            if plan.result.descriptor.painted:
                return None
            figures = yield from rough_figures(engine, plan, layer)
            return figures, (yield from rough_analysis(engine, plan, layer, step, name))

        return self._thread.submit(work)

    def close(self) -> None:
        self._mailbox.close()
        self.resets.stop()
        if not self._thread.close():
            self._context.leave()
        atexit.unregister(self._thread.close)
        self._frame = self._newest = None

    def on_frame(self, frame: Frame) -> None:
        self._newest = frame  # not in the mailbox, where a backlog would hold on to textures
        self._mailbox.post(self._deliver_frame)

    def on_analysis(self, analysis: Analysis) -> None:
        self._mailbox.post(self.analysed.emit, analysis)

    def on_settled(self, request: Request) -> None:
        self._mailbox.post(self.settled.emit, request)

    def on_failure(self, error: Exception) -> None:
        if not isinstance(error, FloatscopeError):
            cause, error = error, EngineFault(f"The engine failed: {error!r}")
            error.__cause__ = cause
        self._mailbox.post(self.failed.emit, error)

    def _answer_probe(self) -> None:
        if self._probing.current and self._probing.answer:  # a failure is the picture's too, and told there
            self.probed.emit(self._probing.answer)

    def _deliver_frame(self) -> None:
        if self._newest is not self._frame:
            self._frame = self._newest
            self.frame_ready.emit(self._frame)


class _SourceListener:
    """Of the source, or the reference, that is compared with the result."""

    def __init__(self, renderer: Renderer, mailbox: Mailbox) -> None:
        self._renderer, self._mailbox = renderer, mailbox

    def on_frame(self, frame: Frame) -> None:
        self._mailbox.post(self._renderer.source_ready.emit, frame)

    def on_analysis(self, analysis: Analysis) -> None:
        self._mailbox.post(self._renderer.source_analysed.emit, analysis)

    def on_failure(self, error: Exception) -> None:
        self._mailbox.post(self._renderer.source_failed.emit, error)

    def on_settled(self, request: Request) -> None: ...


def _subject(
    dataset: Content, recipe: Recipe, inputs: Inputs, raster: Content, layer: int, continuous: bool
) -> Subject:
    expected = (name for name in recipe.inputs if all(step.name != name for step in recipe.steps))
    sources = named_sources(raster, inputs, recipe.align, shared=True, expected=expected)
    colours = pictures.colours(recipe.display)
    return Subject(
        sources,
        recipe.steps,
        recipe.display,
        colours,
        layer,
        continuous,
        dataset,
        recipe,
        inputs,
        raster,
        surface=recipe.surface,
    )


def _probe(values: Values, pixel: Pixel) -> Probe:
    source = values.source(pixel.bounds).ravel() if values.has_source else ()
    pairs = values.pairs if values.has_source else None
    under = pairs.pixel(pixel) if pairs and not pairs.is_one_to_one else None
    if pairs and under and not pairs.source.extent.region().contains(under.bounds):
        source, under = (), None
    result = tuple(values.result(pixel.bounds).ravel())
    return Probe(*pixel, tuple(source), result, under, values.names, tuple(values.under_paint(pixel)))
