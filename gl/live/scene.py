"""One layer of one result on its way from a quick preview to exact pixels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..device.image import Image
from ..device.ledger import Ledger
from ..display import bars, limits
from ..display.settings import Display
from ..geometry import Part, Region
from ..graph.cache import Key
from ..graph.nodes import Held, Node
from ..graph.plan import Plan
from ..graph.ranged import Ends, Paint
from ..language.chain import Step
from ..ranges import Range
from ..runtime import materialise, pyramid
from ..runtime.defaults import input_figures
from ..runtime.engine import Engine
from ..runtime.pyramid import Patch
from ..statistics.figures import Analysis
from ..work import Work, resume
from .frame import View, covers, is_sharp

_AFTERWORK = 6  # taps a value, spent after the chain on the range and the pyramid
_FIGURES_SECONDS = 0.2

Report = Callable[[str, float], None]  # what is being done, in a word, and the share of it that is done


class Scene:
    """The overview covers the whole layer. The detail covers the view, where the overview is too coarse."""

    def __init__(
        self, engine: Engine, plan: Plan, layer: int, reduction: str, report: Report = lambda *_: None
    ) -> None:
        self.plan, self.layer, self.reduction, self._report = plan, layer, reduction, report
        self.overview: Patch | None = None
        self.detail: Patch | None = None
        self.held: Node | None = None  # the exact values of the whole layer, quick to scan
        self.previews: set[int] = set()  # the levels at which `sketch` has computed
        self._engine, self._extent = engine, plan.root().extent
        self._completing: Work[None] | None = None

    @property
    def key(self) -> tuple[Key, int, str]:
        return self.plan.root().key, self.layer, self.reduction

    def part(self, level: int = 0, region: Region | None = None) -> Part:
        """`region` is at level 0."""
        return Part(range(self.layer, self.layer + 1), (region or self._extent.region()).reduced(level))

    def fitting(self, view: View | None) -> View | None:
        """The window's view may still be that of the grid before."""
        return view and view.of(self.plan.root().descriptor)

    def sketch(self, view: View | None, budget: float) -> Work[None]:
        """Computes the finest preview, or the exact layer, that takes about `budget` seconds at most."""
        region = self._zoomed(view)
        if self.overview is None:
            level = self.affordable(None, 0, budget)
            if level == 0:
                yield from self.complete()
            else:
                # Zoomed in, the detail gets most of the time. The overview still gives the range.
                level = max(
                    view.level if view else 0, self.affordable(None, level, budget / 4) if region else level
                )
                self.previews.add(level)
                self.overview = yield from self._compute(None, level, None, "computing")
        if view and region and not self._sharp(view):
            level = self.affordable(region, view.level, budget * 3 / 4)
            finer = self.overview and level < self.overview.level
            if finer and not covers(self.detail, view, level, whole=False):
                self.previews.add(level)
                self.detail = yield from self._compute(region, level, level + 2, "sharpening")

    def sharpen(self, view: View) -> Work[None]:
        """Computes the view at the screen's resolution."""
        region = self._zoomed(view)
        if region is None and view.level == 0:
            yield from self.complete()
        elif region is None:
            self.overview = yield from self._compute(None, view.level, None, "sharpening")
            self.detail = None
        else:
            self.detail = yield from self._compute(region, view.level, view.level + 2, "sharpening")

    def needs_sharpening(self, view: View | None) -> bool:
        if view is None or self.held or self._sharp(view):
            return False
        # Not where the exact result is hardly more work.
        visible = self.part(view.level, self._zoomed(view))
        return visible.region.area * 3 < self._extent.region().area and self._fits(visible)

    def complete(self) -> Work[None]:
        """Computes the whole layer exactly. If the caller is dropped, the next one takes it up from there."""
        self._completing = self._completing or self._complete_apart()
        return resume(self._completing)

    def shows_exactly(self, view: View | None) -> bool:
        if not (self.overview and self.overview.exact):
            return False
        return view is None or self._sharp(view, exactly=True)

    def magnify(self, view: View) -> Work[None]:
        """After `complete`: exact detail, where the whole layer fits on the device only in reduced form."""
        assert self.held
        region = view.region.aligned(view.level + 6).within(self._extent.region())
        level = view.level  # whatever the budget: it is about the screen's size, and nothing coarser is exact
        region = region.aligned(level).within(self._extent.region())
        image = yield from pyramid.assemble(
            self._engine, self.held, self.part(0, region), level, self.reduction, self._begin("sharpening")
        )
        self.detail = yield from pyramid.patch(
            self._engine, image, level, self.reduction, exact=True, top=level + 2
        )

    def counts_quickly(self, part: Part, budget: float) -> bool:
        """Whether the layer is exact, and the statistics of this much would take half of `budget` at most."""
        values = part.pixels * self._extent.channels
        return self.held is not None and self._engine.statistics.cost(values) < budget / 2

    def rough(self) -> Held:
        """A small version of the layer, for provisional figures."""
        assert self.overview
        images = self.overview.images
        return Held.of(self.plan.root(), images[-1], self.overview.level + len(images) - 1)

    def close(self) -> None:
        if self._completing:
            self._completing.close()

    def _begin(self, task: str) -> Callable[[float], None]:
        self._report(task, 0)
        return partial(self._report, task)

    def _complete_apart(self) -> Work[None]:
        """Its time belongs to the frame that shows its result, and not to those made meanwhile."""
        ledger, meter = Ledger(), self._engine.meter
        yield from meter.booking(ledger, self._complete())
        meter.ledger.parts.append(ledger)

    def _complete(self) -> Work[None]:
        engine, part = self._engine, self.part()
        progress = self._begin("refining" if self.overview else "computing")
        held = yield from materialise.hold(engine, self.plan.root(), part, progress)
        level = 0
        if isinstance(held, Held):
            image = held.image
        else:
            level = next(level for level in range(1, 32) if self._fits(self.part(level), reduced=True))
            progress = self._begin("reducing")
            image = yield from pyramid.assemble(engine, held, part, level, self.reduction, progress)
        self.overview = yield from pyramid.patch(engine, image, level, self.reduction, exact=True)
        self.held = held
        self.detail = self.detail if level else None

    def _compute(self, region: Region | None, level: int, top: int | None, task: str) -> Work[Patch]:
        image: Image = yield from pyramid.assemble(
            self._engine, self.plan.root(level), self.part(level, region), progress=self._begin(task)
        )
        return (
            yield from pyramid.patch(self._engine, image, level, self.reduction, exact=level == 0, top=top)
        )

    def _zoomed(self, view: View | None) -> Region | None:
        """The region to compute for a view that shows a small part of the layer."""
        if view is None:
            return None
        # Aligned, so that a small pan or a change downstream finds the same region in the cache.
        region = view.region.aligned(view.level + 6).within(self._extent.region())
        return region if 0 < 2 * region.area < self._extent.region().area else None

    def _sharp(self, view: View, *, exactly: bool = False) -> bool:
        return is_sharp(self.overview, self.detail, view, exactly=exactly)

    def _fits(self, part: Part, *, reduced: bool = False) -> bool:
        # A reduced image has two components, and is one of several.
        return materialise.fits(self._engine, part, self._extent.channels, 4 if reduced else 1)

    def affordable(self, region: Region | None, finest: int, budget: float) -> int:
        """The first level from `finest` on at which a region, or the whole layer, takes at most `budget`."""
        for level in range(finest, 32):
            part = self.part(level, region)
            values = part.region.area * self._extent.channels
            afterwork = self._engine.meter.cost("reduce", values * _AFTERWORK)
            if max(part.region.width, part.region.height) <= 128 or (
                afterwork <= budget
                and self._fits(part)
                and afterwork + self._engine.estimate(self.plan.root(level), part) <= budget
            ):
                break
        return level


def rough_figures(engine: Engine, plan: Plan, layer: int) -> Work[dict[str, float]]:
    """The size of a plan's result, and the `input_figures` of one layer: of a preview, where that is slow."""
    held = yield from _rough(engine, plan, layer)
    size = {"width": held.extent.width, "height": held.extent.height}
    return size | (yield from input_figures(engine, held, held.image.part))


def rough_analysis(engine: Engine, plan: Plan, layer: int, step: Step, name: str) -> Work[Analysis]:
    """Likewise, the histogram for a step's range parameter. The plan's result is what that range is about."""
    held = yield from _rough(engine, plan, layer)
    paint, part = Paint("", step, held), held.image.part
    paints = step.stage.legend is step.stage.parameters[name]
    look = bars.look_of(paint) if paints else Display(range=Range.parse(str(step.value(name))))
    look = replace(look, channel=None if held.descriptor.is_colour else 0)
    if plan.root().extent.layers > 1 and look.range.mode != "fixed":  # the step takes it from all layers
        low, high = yield from Ends(plan.root(), look.range).true_values(engine)
        look = replace(look, range=Range("fixed", low, high)) if low <= high else look
    found = yield from limits.find(engine, held, part, look)
    analysis = yield from limits.analyse(engine, held, part, look, found, exact=False)
    return replace(analysis, bars=(bars.of_paint(paint, analysis.limits),) if paints else ())


def _rough(engine: Engine, plan: Plan, layer: int) -> Work[Held]:
    scene = Scene(engine, plan, min(layer, plan.root().extent.layers - 1), "mean")
    level = scene.affordable(None, 0, _FIGURES_SECONDS)
    root = plan.root(level)
    return Held.of(root, (yield from pyramid.assemble(engine, root, scene.part(level))))
