"""Keeps a window's picture up to date: a first frame within a time budget, then refinement in slices.

The first frame of a request is always finished, or a steady drag would never show anything. Everything
after it is dropped as soon as there is a newer request or view.
"""

import math
import time
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

from ..device.ledger import COMPILE, COMPUTE, READ, UPLOAD, Ledger, Measurement
from ..display import bars, limits
from ..display.palette import Palette
from ..errors import FloatscopeError
from ..geometry import Part
from ..graph.plan import INTERACTIVE
from ..runtime import materialise
from ..runtime.engine import Engine
from ..statistics.figures import Analysis
from ..surface.drawing import SAMPLES
from ..work import Work
from . import readings
from .draping import Draping
from .frame import Computed, Frame, Request, SurfacePicture, View
from .live_range import Ranging, spans_stack
from .scene import Scene

BUDGET = 0.03  # seconds for the first frame of a request
_GPU_SHARE = 0.7  # of that, for the chain on a GPU: the histogram and presenting must fit into 50 ms too
_SETTLE = 0.1  # seconds without a change before refinement begins
_COMPOSE = 0.001  # seconds in which the window has the device to itself, to put a frame on screen
_QUICK = 0.009  # seconds; a frame that takes less is computed while the window presents the one before
_REPORT = 0.2  # seconds between histograms during a drag
_HELD_UP = {READ: "reading", UPLOAD: "uploading", COMPILE: "compiling"}


class Activity(NamedTuple):
    doing: str  # a word, such as "refining"
    share: float | None  # of that which is done; None where that cannot be known


class Listener(Protocol):
    """Called on the engine's thread."""

    def on_frame(self, frame: Frame) -> None: ...
    def on_analysis(self, analysis: Analysis) -> None: ...
    def on_settled(self, request: Request) -> None: ...
    def on_failure(self, error: Exception) -> None: ...


class Live:
    """Other threads set `request`, `view`, `upcoming` and `taken`, and then wake the engine's thread.

    They may also look at `activity` and `memory`, which answer even while that thread is held up.
    """

    def __init__(self, listener: Listener, *, guest: bool = False) -> None:
        """A `guest` shares the engine with another, whose cached results it leaves alone."""
        self._guest = guest
        self.request: Request | None = None
        self.view: View | None = None
        self.upcoming: Sequence[int] = ()  # layers that playback will ask for
        self.taken: Frame | None = None  # the last frame that the window has begun to draw
        self.failed: Request | None = None  # the last that could not be finished
        self.computed = deque[Computed](maxlen=0 if guest else 4096)  # for the window to take away
        self.traced = False  # computed frames come with their spans
        self.apart = False  # later requests fuse no steps; the first after a change is computed afresh
        self._listener = listener
        self._engine: Engine | None = None
        self._activity = Activity("computing", 0)
        self._planned_apart = False
        self._ahead: dict[Hashable, Ledger] = {}  # of prefetched layers, by their results' keys and layers
        self._served: tuple[Request | None, View | None] = (None, None)
        self._urgent: Work[None] | None = None
        self._refining: Work[None] | None = None
        self._scene: Scene | None = None
        self._range = Ranging(partial(self._report, "ranging"))
        self._draping: Draping | None = None  # while the request has a surface
        self._frame: Frame | None = None
        self._analysed: Hashable = None
        self._refine_at = self._analysed_at = self._published_at = 0.0
        self._behind = False  # the last frame was not quick, and a newer request came meanwhile

    def activity(self) -> Activity:
        """What the newest request is waiting for, if it is waiting."""
        if self._engine and (held_up := _HELD_UP.get(self._engine.meter.phase)):
            return Activity(held_up, None)
        return self._activity if self._served[0] is self.request else Activity("computing", None)

    def has_begun(self) -> bool:
        """Whether the engine has taken up the newest request."""
        return self._served[0] is self.request

    def memory(self) -> tuple[int, int]:
        """The bytes that the engine holds on the device, and its budget."""
        engine = self._engine
        return (engine.pool.allocated, engine.pool.budget) if engine else (0, 0)

    def step(self, engine: Engine) -> float | None:
        self._engine, engine.meter.detailed = engine, self.traced
        try:
            return self._step(engine)
        except Exception as error:  # the thread must outlive any failure
            engine.device.verify()  # after a reset anything fails, and the thread starts afresh
            self._forget()
            self._frame, self.failed = None, self._served[0]
            self._listener.on_failure(
                error.with_traceback(None) if isinstance(error, FloatscopeError) else error
            )
            return 0
        finally:
            engine.meter.detailed = False

    def close(self) -> None:
        self._forget()
        self._frame = self.taken = self._analysed = self.failed = self._engine = None
        self._served = (None, None)  # so that a new engine answers the same request

    def _forget(self) -> None:
        self._urgent = self._refining = self._scene = self._draping = None
        self._range.forget()
        self._ahead.clear()

    def _step(self, engine: Engine) -> float | None:
        request, view = wanted = self.request, self.view
        if request and not self._urgent:
            if wanted != self._served and self._goes_on(request, view):
                self._served = wanted
            if wanted != self._served:
                if (pause := self._pause_for_window(engine)) > 0:
                    return pause
                changed, self._served, self._refining = request is not self._served[0], wanted, None
                self._urgent = _booked(engine, self._answer(engine, request, view, changed=changed))
            elif request.continuous and not self._refining and self._frame and self.taken is self._frame:
                self._refining = _booked(engine, self._again(engine, request))
                self._refine_at = time.perf_counter() + _COMPOSE
        if self._urgent:
            self._urgent = self._urgent if next(self._urgent, False) is None else None
            return 0
        if not self._refining:
            return None
        if (pause := self._refine_at - time.perf_counter()) > 0:
            return pause
        self._refining = self._refining if next(self._refining, False) is None else None
        return 0

    def _goes_on(self, request: Request, view: View | None) -> bool:
        """In continuous mode a pan or a zoom need not interrupt the frame that is being computed."""
        last = self._frame
        return bool(request.continuous and last and last.request is request and last.is_exact_for(view))

    def _pause_for_window(self, engine: Engine) -> float:
        """Back-pressure: a GPU is faster than the window, and each frame not yet drawn holds memory.

        Waiting also keeps the two threads' Python apart. But an engine that is by far the slower of the two
        goes on at once, if it has room for one frame more.
        """
        free = self._behind or self._guest or engine.info.software
        waits = self._frame and self._frame is not self.taken and not free
        return self._published_at + BUDGET - time.perf_counter() if waits else 0

    def _answer(self, engine: Engine, request: Request, view: View | None, *, changed: bool) -> Work[None]:
        before = self._scene
        started, earlier = time.perf_counter(), before.plan if before else None
        apart, resumed = self.apart if changed else self._planned_apart, self._activity
        afresh, self._planned_apart = request.continuous or apart != self._planned_apart, apart
        self._report("computing", 0)
        plan = earlier if earlier and not changed else request.plan(INTERACTIVE, earlier, apart=apart)
        layer = min(request.layer, plan.root().extent.layers - 1)
        scene = Scene(engine, plan, layer, request.display.reduction, self._report)
        screen, view = view and view.screen, scene.fitting(view)
        settles = before is not None and (before.key[0] != scene.key[0] or request.surface is not None)
        if before and before.key == scene.key and not (changed and afresh):
            scene, self._activity = before, resumed
            scene.plan = plan
        else:
            self._begin(engine, scene, afresh=afresh)
            if (ahead := self._ahead.pop(scene.key[:2], None)) and self._keeps_steps(request):
                engine.meter.ledger.parts.append(ahead)
        del before, earlier
        budget = BUDGET if engine.info.software else BUDGET * _GPU_SHARE
        # A preview of a simulation is another simulation, so playing it waits for each exact frame.
        patient = self._frame and self._frame.held and request.follows(self._frame.request)
        budget = math.inf if patient else budget
        self._draping = (self._draping or Draping(self._report)) if request.surface and screen else None
        if self._draping and request.surface and screen:
            view = yield from self._draping.aim(
                engine, scene, request.surface, screen, budget, afresh=changed and afresh
            )
        if not (self._draping and scene.overview):
            yield from scene.sketch(view, budget)
        yield from self._range.estimate(engine, scene, request.display, max(budget, BUDGET))
        if self._activity.share == 1:
            self._report("refining", 0)
        room = self._frame is self.taken and engine.pool.allocated < engine.pool.budget // 2
        yield from self._show(engine, request, view)
        self._behind = room and self.request is not request and time.perf_counter() > started + _QUICK
        if changed and time.perf_counter() > self._analysed_at + _REPORT:
            yield from self._analyse(engine, request, exact=scene.counts_quickly(scene.part(), BUDGET))
        self._refine_at = time.perf_counter() + (_SETTLE if settles and not request.continuous else 0)
        self._refining = _booked(engine, self._refine(engine, request, view))

    def _keeps_steps(self, request: Request) -> bool:
        return self._frame is not None and self._frame.request.steps == request.steps

    def _begin(self, engine: Engine, scene: Scene, *, afresh: bool) -> None:
        """Evicts the results that only the previous scene needed, so that their textures are reused."""
        previews = self._scene.previews if self._scene else ()
        if self._scene:
            self._scene.close()
        self._scene = scene
        if self._guest:
            return
        if afresh:
            engine.cache.retain({source.digest for source in scene.plan.sources.values()})
            self._range.forget()
            return
        for level in previews:  # where a value has changed only a little, a preview may not have
            scene.plan.root(level)
        engine.cache.retain(scene.plan.digests())

    def _again(self, engine: Engine, request: Request) -> Work[None]:
        assert self._scene
        scene = Scene(engine, self._scene.plan, self._scene.layer, self._scene.reduction, self._report)
        self._begin(engine, scene, afresh=True)
        yield from scene.complete()
        yield from self._range.estimate(engine, scene, request.display, BUDGET)
        yield from self._range.settle(engine, scene, request.display)
        seen = self._served[1]
        view = scene.fitting(seen)
        if self._draping and request.surface and seen:
            yield from self._draping.aim(engine, scene, request.surface, seen.screen, math.inf, afresh=True)
        yield from self._detail(engine, scene, view)
        yield from self._show(engine, request, view, SAMPLES)

    def _detail(self, engine: Engine, scene: Scene, view: View | None) -> Work[None]:
        """What an exact picture needs besides the complete scene."""
        if self._draping:
            yield from self._draping.complete(engine)
        elif view and not scene.shows_exactly(view):
            yield from scene.magnify(view)

    def _refine(self, engine: Engine, request: Request, view: View | None) -> Work[None]:
        scene = self._scene
        assert scene
        if view and scene.needs_sharpening(view):
            yield from scene.sharpen(view)
            yield from self._show(engine, request, view)
        if not scene.held:
            yield from self._analyse(engine, request, exact=False)
            yield from scene.complete()
        yield from self._detail(engine, scene, view)
        if spans_stack(scene, request.display) and not self._range.exact:
            yield from self._show(engine, request, view, 1)  # the other layers may take long
            yield from self._prefetch(engine)
        self._report("ranging", None)
        yield from self._range.settle(engine, scene, request.display)
        if self._frame and self._frame.surface and self._frame.surface.scale < 1:
            yield from self._show(engine, request, view, 1)
        if not (self._frame and self._frame.surface and self._frame.exact):
            yield from self._show(engine, request, view, SAMPLES)
        yield from self._analyse(engine, request, exact=True)
        self._listener.on_settled(request)
        yield from self._prefetch(engine)

    def _prefetch(self, engine: Engine) -> Work[None]:
        assert self._scene
        root = self._scene.plan.root()
        wanted = {(root.key, layer) for layer in self.upcoming}
        self._ahead = {key: ledger for key, ledger in self._ahead.items() if key in wanted}
        for layer in self.upcoming:
            part = Part(range(layer, layer + 1), root.whole.region)
            if layer < root.extent.layers and materialise.fits(
                engine, part, root.extent.channels, 4 * len(self.upcoming)
            ):
                ledger = Ledger()
                yield from engine.meter.booking(ledger, engine.scan(root, part, lambda _: None))
                self._ahead.setdefault((root.key, layer), ledger)
                yield

    def _analyse(self, engine: Engine, request: Request, *, exact: bool) -> Work[None]:
        scene, found, display = self._scene, self._range, request.display
        assert scene
        assert found.limits
        key = (
            scene.key,
            found.key,
            found.exact,
            display.stretch,
            display.gamma,
            request.colours,
            display.composite,
        )
        if self._analysed in ((key, True), (key, exact)):
            return
        rough = scene.rough()
        node, part = (scene.held, scene.part()) if exact and scene.held else (rough, rough.image.part)
        analysis = yield from limits.analyse(
            engine, node, part, display, found.limits, exact=exact and found.exact
        )
        assert scene.overview
        paints = scene.plan.paints(0 if scene.held else scene.overview.level)
        colours = request.colours
        analysis = replace(
            analysis, bars=(yield from bars.of_picture(engine, node, paints, display, colours, found.limits))
        )
        self._analysed, self._analysed_at = (key, exact), time.perf_counter()
        self._listener.on_analysis(analysis)

    def _show(
        self, engine: Engine, request: Request, view: View | None, samples: int | None = None
    ) -> Work[None]:
        """`samples` is for a surface, as `Draping.draw` takes it."""
        surface = None
        if self._draping and self._scene:
            self._report("drawing", None)
            surface = yield from self._draping.draw(
                engine, self._scene, self._palette(engine, request), samples
            )
        scene = self._scene
        assert scene
        assert scene.overview
        level = 0 if scene.held else scene.overview.level
        self._publish(
            engine, request, view, surface, (yield from readings.read(engine, scene.plan, scene.layer, level))
        )

    def _palette(self, engine: Engine, request: Request) -> Palette:
        assert self._scene
        assert self._range.limits
        channels = self._scene.plan.root().extent.channels
        return Palette.of(engine, request.display, request.colours, self._range.limits, channels)

    def _publish(
        self,
        engine: Engine,
        request: Request,
        view: View | None,
        surface: SurfacePicture | None,
        read: readings.Readings,
    ) -> None:
        scene, found, last = self._scene, self._range, self._frame
        assert scene
        assert scene.overview
        assert found.limits
        exact = found.exact and (surface.final if surface else scene.shows_exactly(view))
        shown = (request, scene.overview, scene.detail, found.limits.texture, exact, surface)
        if last and shown == (
            last.request,
            last.overview,
            last.detail,
            last.palette.uniforms["limits"],
            last.exact,
            last.surface,
        ):
            return
        palette = surface.draped.palette if surface else self._palette(engine, request)
        engine.slicer.wait()
        computed = last.computed if last else None
        if not last or surface or (last.overview, last.detail) != (scene.overview, scene.detail):
            work = engine.meter.measure()
            if request.continuous or surface or _took_work(work):
                due = max(request.made, self._published_at if request.continuous else work.began)
                memory = engine.pool.allocated, engine.pool.budget
                preview = not scene.overview.exact
                computed = Computed(work, request.steps, preview, request.continuous, due, *memory)
                self.computed.append(computed)
        self.failed = None
        self._frame = Frame(
            request,
            scene.plan,
            scene.layer,
            scene.overview,
            scene.detail,
            palette,
            exact,
            scene.held,
            computed,
            surface,
            read,
        )
        self._listener.on_frame(self._frame)
        self._published_at = time.perf_counter()

    def _report(self, doing: str, share: float | None) -> None:
        self._activity = Activity(doing, share)


def _booked(engine: Engine, work: Work[None]) -> Work[None]:
    """Exports and probes that take turns with it are then no part of a frame, nor is work that is dropped."""
    return engine.meter.booking(Ledger(), work)


def _took_work(work: Measurement) -> bool:
    return bool(work.pixels) or any(item.phase not in (COMPUTE, COMPILE) for item in work.times)


class Pair:
    """The result, and the source for a comparison, which is there only while it has a request."""

    def __init__(self, result: Live, source: Live) -> None:
        self._result, self._source = result, source

    def step(self, engine: Engine) -> float | None:
        if self._source.request is None:
            self._source.close()
            return self._result.step(engine)
        pauses = (self._result.step(engine), self._source.step(engine))
        return min((pause for pause in pauses if pause is not None), default=None)

    def close(self) -> None:
        self._result.close()
        self._source.close()
