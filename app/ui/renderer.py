"""The window's end of the engine's thread: requests go in, and signals come out."""

import atexit
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from floatscope import pictures, sources
from floatscope.dataset import Dataset
from floatscope.gl import pyramid
from floatscope.gl.chain import SOURCE
from floatscope.gl.download import read_values
from floatscope.gl.engine import Engine
from floatscope.gl.errors import FloatscopeError
from floatscope.gl.frame import Frame, Request, View
from floatscope.gl.geometry import Part, Region
from floatscope.gl.live import Live
from floatscope.gl.meter import Measurement
from floatscope.gl.nodes import Held
from floatscope.gl.plan import Plan, input_plan
from floatscope.gl.scene import Scene
from floatscope.gl.settings import Settings
from floatscope.gl.statistics import limits
from floatscope.gl.statistics.figures import Analysis
from floatscope.gl.thread import EngineThread
from floatscope.gl.work import Work
from floatscope.meshes.dataset import viewed
from floatscope.processing import Processor
from floatscope.recipe import Recipe
from floatscope.ui.gl_context import SharedContext

_FIGURES_SECONDS = 0.2  # figures for a slider's span come from a preview where they would take longer


@dataclass(frozen=True)
class Probe:
    """Exact values at one pixel, one for each channel. `source` is empty where the result has lost an axis."""

    column: int
    row: int
    source: tuple[Any, ...]
    result: tuple[Any, ...]


class Renderer(QObject):
    """Raises FloatscopeError where there is no usable OpenGL. All its signals arrive on the UI thread."""

    frame_ready = Signal(object)  # Frame
    measured = Signal(object)  # Measurement
    analysed = Signal(object)  # Analysis
    settled = Signal(object)  # the Request whose exact frame and analysis have both been sent
    progressed = Signal(float)
    failed = Signal(object)  # FloatscopeError; the last frame stays
    probed = Signal(object)  # Probe
    _posted = Signal(str, object)

    def __init__(self, settings: Settings, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._context, self._live = SharedContext(), Live(self)
        self._thread = EngineThread(self._context.connect, settings, self._live)
        self._frame: Frame | None = None
        self._newest: Frame | None = None
        self._probing: Future[Probe] | None = None
        self._closed = False
        self.device = self._thread.info
        self.processor = Processor(self._thread, shares_sources=True)
        atexit.register(self._thread.close)

    def show(self, dataset: Dataset, recipe: Recipe, *, layer: int = 0, continuous: bool = False) -> None:
        """Cheap. Of several requests, the newest wins."""
        try:
            given = sources.shared_sources(viewed(dataset, recipe.mesh))
        except FloatscopeError as error:
            self.on_failure(error)
            return
        colours = pictures.colours(recipe.display)
        self._live.request = Request(
            given, recipe.steps, recipe.display, colours, layer, continuous, (dataset, recipe)
        )
        self._thread.wake()

    def look(self, view: View) -> None:
        self._live.view = view
        self._thread.wake()

    def take(self, frame: Frame) -> None:
        """Says that a frame is being drawn. Continuous mode computes one frame ahead of this, and no more."""
        self._live.taken = frame
        if frame.request.continuous:
            self._thread.wake()

    def prefetch(self, layers: Sequence[int]) -> None:
        """Layers to compute after the next request, if there is time."""
        self._live.upcoming = tuple(layers)

    def probe(self, column: int, row: int) -> None:
        """Answered by `probed`, for the frame on screen. It never gives a preview's value."""
        if self._probing:
            self._probing.cancel()
        frame = self._frame
        if frame and frame.extent.region().contains(Region(column, row, column + 1, row + 1)):
            self._probing = self._thread.submit(lambda engine: _probe(engine, frame, column, row))
            self._probing.add_done_callback(self._answer_probe)

    def input_figures(
        self, dataset: Dataset, recipe: Recipe, index: int, layer: int
    ) -> Future[dict[str, float]]:
        def measure(engine: Engine) -> Work[dict[str, float]]:
            given = sources.shared_sources(viewed(dataset, recipe.mesh))
            return _figures(engine, input_plan(given, recipe.steps, index, live=True), layer)

        return self._thread.submit(measure)

    def close(self) -> None:
        self._closed = True
        self._thread.close()
        atexit.unregister(self._thread.close)
        self._frame = self._newest = None

    def on_frame(self, frame: Frame) -> None:
        self._newest = frame  # not in the signal, where a backlog would hold on to textures
        self._posted.emit("frame_ready", None)

    def on_measurement(self, measurement: Measurement) -> None:
        self._posted.emit("measured", measurement)

    def on_analysis(self, analysis: Analysis) -> None:
        self._posted.emit("analysed", analysis)

    def on_settled(self, request: Request) -> None:
        self._posted.emit("settled", request)

    def on_progress(self, share: float) -> None:
        self._posted.emit("progressed", share)

    def on_failure(self, error: Exception) -> None:
        if not isinstance(error, FloatscopeError):
            cause, error = error, FloatscopeError(f"The engine failed: {error!r}")
            error.__cause__ = cause
        self._posted.emit("failed", error)

    def _answer_probe(self, future: Future[Probe]) -> None:
        if (
            not future.cancelled() and future.exception() is None
        ):  # a failure is the picture's too, and told there
            self._posted.emit("probed", future.result())

    def _deliver(self, signal: str, value: object) -> None:
        if signal == "frame_ready":
            if self._newest is self._frame:
                return
            value = self._frame = self._newest
        if not self._closed:
            getattr(self, signal).emit(value)


def _probe(engine: Engine, frame: Frame, column: int, row: int) -> Work[Probe]:
    dataset: Dataset = frame.request.token[0]
    plan = Plan(frame.request.sources, frame.request.steps)
    root, part = (
        plan.root(),
        Part(range(frame.layer, frame.layer + 1), Region(column, row, column + 1, row + 1)),
    )
    source: tuple[Any, ...] = ()
    dtype = dataset.header.dtype
    if dataset.shot:
        dtype = np.dtype(np.float64 if frame.request.sources[SOURCE].wide else np.float32)
        drawn = Plan(frame.request.sources, ()).root()
        source = tuple((yield from read_values(engine, drawn, part, dtype)).ravel())
    elif frame.extent.layers == dataset.header.layers:
        source = tuple(
            dataset.read(frame.layer, slice(row, row + 1, 1), slice(column, column + 1, 1)).ravel()
        )
    if plan.wiring.result == SOURCE:
        return Probe(column, row, source, source)
    for patch in filter(None, (frame.overview, frame.detail)):
        if patch.level == 0 and patch.images[0].part.contains(part):
            root = Held.of(root, patch.images[0])
    values = yield from read_values(engine, root, part, dtype)
    return Probe(column, row, source, tuple(values.ravel()))


def _figures(engine: Engine, plan: Plan, layer: int) -> Work[dict[str, float]]:
    scene = Scene(engine, plan, min(layer, plan.root().extent.layers - 1), "mean")
    level = scene.affordable(None, 0, _FIGURES_SECONDS)
    root, part = plan.root(level), scene.part(level)
    image = yield from pyramid.assemble(engine, root, part)
    return (yield from limits.input_figures(engine, Held.of(root, image), part))
