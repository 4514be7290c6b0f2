"""Keeps every number that is read off the picture in step with the document, the marks and the view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject

from floatscope.gl import SOURCE, Floats, Frame, Region

from ...data import coordinates
from ...measure.extremes import Discrepancy
from ...measure.region import Figures, figures
from ...measure.shapes import Area, Transect
from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..bridge.values import Values, units_of
from ..canvas.widget import Canvas
from ..controls.throttle import Throttle
from ..document import Document, subject_of
from . import curves
from .errors import errors
from .marks import Marks

Answer = TypeVar("Answer")

LEGIBLE_ZOOM = 44  # the side of a pixel, in the widget's units, from which it shows its value
_CHEAP = 2**18  # pixels that are computed for a measurement's sake, ahead of the exact picture
_REST_MS = 50  # between measurements during a drag


@dataclass(frozen=True, eq=False)
class Window:
    """The values of a few pixels."""

    region: Region
    source: Floats | None
    result: Floats


@dataclass(frozen=True)
class RegionFigures:
    source: Figures | None
    result: Figures
    dtype: np.dtype[Any]
    channels: str  # those that count, where there are several
    units: tuple[str, str]  # the source's and the result's


class Measurements(QObject):
    def __init__(self, document: Document, canvas: Canvas, marks: Marks, processor: Processor) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._marks, self._processor = document, canvas, marks, processor
        self.shows_pixel_values = True
        self._axis = 0
        self._seen: object = None
        self.world: Inquiry[coordinates.System | None] = Inquiry(self)
        self.in_view: Inquiry[Window] = Inquiry(self)
        self.curves: Inquiry[curves.Curves] = Inquiry(self)
        self.region: Inquiry[RegionFigures] = Inquiry(self)
        self.errors: Inquiry[dict[str, Discrepancy]] = Inquiry(self)
        self._inquiries: list[Inquiry[Any]] = [
            self.world,
            self.in_view,
            self.curves,
            self.region,
            self.errors,
        ]
        self._measure = Throttle(partial(self._ask, start=True), _REST_MS, self)
        for signal in (document.changed, marks.changed, canvas.view_changed):
            signal.connect(self._refresh)

    @property
    def busy(self) -> bool:
        return not all(inquiry.current for inquiry in self._inquiries)

    def show_frame(self, frame: Frame) -> None:
        if (seen := (frame.request, frame.held is None)) != self._seen:
            self._seen = seen
            self._refresh()

    def set_axis(self, axis: int) -> None:
        """The one along which a point's values are plotted."""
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
        state = (raster, document.inputs, recipe.align, recipe.steps, bool(display.composite), document.layer)

        def ask(
            inquiry: Inquiry[Answer], where: Any, cost: int, work: Callable[..., Answer], *more: Any
        ) -> None:
            ready = values and (frame.held or cost <= _CHEAP)
            inquiry.ask(
                where and (state, where, more),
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
        ask(self.in_view, near, 1, _window)
        if isinstance(marks.plotted, Transect):
            ask(self.curves, marks.plotted, marks.plotted.bounds.area, curves.along_line)
        else:
            axis = min(self._axis, len(frame.extent.stack) - 1)
            point = marks.plotted if axis >= 0 else None
            ask(self.curves, point, 1, partial(curves.through_layers, along=axis), axis)
        ask(self.region, marks.area, marks.area.bounds.area if marks.area else 0, _region, display.channel)
        reference = document.reference if document.can_compare else ""
        against = partial(errors, steps=document.processing.steps, reference=reference)
        ask(self.errors, image if reference else None, image.area, against, display.channel, reference)


def _window(values: Values, region: Region) -> Window:
    paired = values.has_source and values.pairs and values.pairs.is_one_to_one  # or it shows other pixels
    return Window(region, values.source(region) if paired else None, values.result(region))


def _region(values: Values, area: Area) -> RegionFigures:
    result = figures(values.shown(values.result), area)
    source = None if values.is_processed else result
    if source is None and values.has_source and values.pairs:
        source = figures(values.shown(partial(values.file, SOURCE)), values.pairs.ground(area))
    counted = values.counted(count := values.frame.extent.channels)
    channels = "" if count == 1 else "RGB" if len(counted) > 1 else f"channel {counted[0]}"
    channels = ", ".join(values.names[counted.start : counted.stop]) or channels
    return RegionFigures(source, result, values.frame.descriptor.dtype, channels, units_of(values.frame))
