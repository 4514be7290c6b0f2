"""Keeps every number that is read off the picture in step with the document, the marks and the view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject

from floatscope.gl import Floats, Frame, Region

from ...data import coordinates
from ...measure.extremes import Discrepancy
from ...measure.shapes import Roi, Transect
from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..bridge.values import Values
from ..canvas.widget import Canvas
from ..controls.throttle import Throttle
from ..document import Document, subject_of
from . import curves
from .errors import errors
from .marks import Marks
from .region_figures import RegionFigures, measured

Answer = TypeVar("Answer")
Each = Callable[[Values, tuple[Roi, ...]], tuple[Answer, ...]]

LEGIBLE_ZOOM = 44  # the side of a pixel, in the widget's units, from which it shows its value
_CHEAP = 2**18  # pixels that are computed for a measurement's sake, ahead of the exact picture
_REST_MS = 50  # between measurements during a drag


@dataclass(frozen=True, eq=False)
class Window:
    """The values of a few pixels."""

    region: Region
    source: Floats | None
    result: Floats


class _Known:
    """What has been found for each region, so that a drag of one does not measure the others again."""

    def __init__(self) -> None:
        self._subject: object = None
        self._found: dict[Roi, Any] = {}

    def each(self, subject: object, measure: Callable[[Values, Roi], Answer]) -> Each[Answer]:
        """For one inquiry, which works on one thread at a time. A new `subject` makes it forget."""
        if subject != self._subject:
            self._subject, self._found = subject, {}
        found = self._found

        def work(values: Values, regions: tuple[Roi, ...]) -> tuple[Answer, ...]:
            for gone in found.keys() - set(regions):
                del found[gone]
            for region in regions:
                if region not in found:
                    found[region] = measure(values, region)
            return tuple(found[region] for region in regions)

        return work


class Measurements(QObject):
    def __init__(self, document: Document, canvas: Canvas, marks: Marks, processor: Processor) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._marks, self._processor = document, canvas, marks, processor
        self.shows_pixel_values = True
        self._axis = 0
        self._seen: object = None
        self._known_figures, self._known_means = _Known(), _Known()
        self.world: Inquiry[coordinates.System | None] = Inquiry(self)
        self.in_view: Inquiry[Window] = Inquiry(self)
        self.curves: Inquiry[curves.Curves] = Inquiry(self)
        self.regions: Inquiry[tuple[RegionFigures, ...]] = Inquiry(self)
        self.errors: Inquiry[dict[str, Discrepancy]] = Inquiry(self)
        self._inquiries: list[Inquiry[Any]] = [
            self.world,
            self.in_view,
            self.curves,
            self.regions,
            self.errors,
        ]
        self._measure = Throttle(partial(self._ask, start=True), _REST_MS, self)
        for signal in (document.changed, marks.changed, canvas.view_changed):
            signal.connect(self._refresh)

    @property
    def busy(self) -> bool:
        return not all(inquiry.current for inquiry in self._inquiries)

    @property
    def figures(self) -> tuple[RegionFigures, ...]:
        """Of each region. Empty until they, and the coordinates, are those of the document."""
        return (self.regions.answer or ()) if self.regions.current and self.world.current else ()

    def show_frame(self, frame: Frame) -> None:
        if (seen := (frame.request, frame.held is None)) != self._seen:
            self._seen = seen
            self._refresh()

    def set_axis(self, axis: int) -> None:
        """The one along which a point's values and the regions' means are plotted."""
        self._axis = axis
        self._refresh()

    def show_pixel_values(self, shown: bool) -> None:
        self.shows_pixel_values = shown
        self._refresh()

    def values(self) -> Callable[[Check], Values] | None:
        """None until the picture is that of the document."""
        frame = self._canvas.frame
        return (
            partial(Values, frame, self._processor) if frame and self._document.is_shown_by(frame) else None
        )

    def stop(self) -> None:
        self._measure.stop()
        for inquiry in self._inquiries:
            inquiry.ask(None, None)

    def _refresh(self) -> None:
        if frame := self._canvas.frame:
            self._marks.follow(subject_of(frame).raster, frame.descriptor.lattice)
        self._ask(start=False)
        if self.busy:
            self._measure.request()

    def _ask(self, *, start: bool) -> None:
        """Without `start` it only marks the answers that no longer hold."""
        document, marks, frame = self._document, self._marks, self._canvas.frame
        if frame is None:
            return
        values, recipe = self.values() if start else None, document.shown
        display, image, raster = recipe.display, frame.extent.region(), (document.dataset, recipe.mesh)
        stack = (raster, document.inputs, recipe.align, recipe.steps, bool(display.composite))
        layer, regions = document.layer, marks.regions

        def ask(
            inquiry: Inquiry[Answer], where: Any, cost: int, work: Callable[..., Answer], *more: Any
        ) -> None:
            ready = values and (frame.held or cost <= _CHEAP)
            inquiry.ask(
                (stack, where, more) if where else None,
                (lambda check: work(values(check), where)) if ready and values else None,
            )

        header = frame.descriptor
        # While the picture is behind, it may still lie elsewhere, and is asked about again once it has caught
        # up.
        self.world.ask(
            (document.edition, recipe.mesh, header.lattice),
            (lambda _: coordinates.world(header)) if values else None,
        )
        visible = self._canvas.visible_region()
        legible = self._canvas.zoom >= LEGIBLE_ZOOM * self._canvas.devicePixelRatioF() and visible.area
        # Aligned, so that a small pan asks nothing new.
        near = visible.grown(4, 4).aligned(4).within(image) if legible and self.shows_pixel_values else None
        ask(self.in_view, near, 1, _window, layer)
        pixels, sizes = sum(region.bounds.area for region in regions), frame.extent.stack
        axis = min(self._axis, len(sizes) - 1)
        # Stepping along the plotted axis moves only the cursor.
        along = (axis, curves.first_along(sizes, axis, layer)) if sizes else None
        if not marks.region_plot:
            self._known_means = _Known()  # or it would keep a closed file
        if marks.region_plot == "radius":
            rings = self._known_means.each((stack, layer), curves.means_by_ring)
            ask(self.curves, regions, pixels, partial(_radial, rings), "radius", layer)
        elif marks.region_plot:
            means = self._known_means.each((stack, along), partial(curves.means_by_layer, along=axis))
            cost = pixels * sizes[axis] if sizes else 0
            ask(self.curves, along and regions, cost, partial(_layered, means, axis), along)
        elif isinstance(marks.plotted, Transect):
            ask(self.curves, marks.plotted, marks.plotted.bounds.area, curves.along_line, layer)
        else:
            ask(self.curves, along and marks.plotted, 1, partial(curves.at_point, along=axis), along)
        figures = self._known_figures.each((stack, layer, display.channel), measured)
        ask(self.regions, regions, pixels, figures, layer, display.channel)
        reference = document.reference if document.can_compare else ""
        against = partial(errors, steps=document.processing.steps, reference=reference)
        ask(self.errors, image if reference else None, image.area, against, layer, display.channel, reference)


def _window(values: Values, region: Region) -> Window:
    paired = values.has_source and values.pairs and values.pairs.is_one_to_one  # or it shows other pixels
    return Window(region, values.source(region) if paired else None, values.result(region))


def _radial(each: Each[curves.Samples], values: Values, regions: tuple[Roi, ...]) -> curves.Curves:
    return curves.about_centres(values, each(values, regions))


def _layered(
    each: Each[curves.Samples], axis: int, values: Values, regions: tuple[Roi, ...]
) -> curves.Curves:
    return curves.through_layers(values, each(values, regions), axis)
