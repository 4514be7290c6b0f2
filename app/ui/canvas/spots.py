"""Picks a stage's frequencies with the mouse, while the picture is the spectrum that they belong to."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication

from floatscope.gl import FloatscopeError, Parameter, Region, Step

from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..bridge.values import Values
from ..document import Document, subject_of
from ..measure.drawing import stroke
from .widget import Canvas

_RADIUS = 9  # of a spot's ring on screen, within which a click finds a peak, or the ring
_COLOUR = QColor("#ff5555")

Frequency = tuple[float, float]


class _Picking(NamedTuple):
    position: int  # of the step
    step: Step
    parameter: Parameter

    @property
    def spots(self) -> tuple[Frequency, ...]:
        return self.parameter.pairs(self.step.value(self.parameter.name))


class SpotPicker(QObject):
    """A click adds the peak beside it, or with Shift that very place. One on a ring removes it."""

    def __init__(self, document: Document, canvas: Canvas, processor: Processor) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._processor = document, canvas, processor
        self._press: QPointF | None = None
        self._clicked: tuple[Region, ...] = ()  # in which peaks are still being sought
        self._drawn: object = None
        self._peaks = Inquiry[list[Frequency]](self)
        self._peaks.changed.connect(self._take_peaks)
        canvas.installEventFilter(self)
        canvas.drawings.append(self._draw)
        canvas.frameSwapped.connect(self._refresh)
        document.changed.connect(self._refresh)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A drag still pans."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape and self._picking():
            self._document.look_inside(None)
        elif isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton:
            press, self._press = self._press, None
            if event.type() == QEvent.Type.MouseButtonPress:
                self._press = event.position()
            elif event.type() == QEvent.Type.MouseButtonRelease and press is not None:
                still = (event.position() - press).manhattanLength() < QApplication.startDragDistance()
                if still and (picking := self._picking()):
                    self._click(picking, press, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        return False

    def _picking(self) -> _Picking | None:
        look, frame = self._document.look, self._canvas.frame
        if not (look and frame and not frame.surface):
            return None
        shown = subject_of(frame).recipe.steps[look.step : look.step + 1]
        step = self._document.recipe.steps[look.step]
        found = (one for one in step.stage.parameters.values() if one.picked_on == look.name)
        parameter = next(found, None) if shown and shown[0].debug == look.name else None
        return _Picking(look.step, step, parameter) if parameter else None

    def _click(self, picking: _Picking, point: QPointF, exactly: bool) -> None:
        frame, (column, row) = self._canvas.frame, self._canvas.pixel_at(point)
        assert frame
        distances = {
            spot: min(QLineF(point, centre).length() for centre in self._centres(spot))
            for spot in picking.spots
        }
        if distances and min(distances.values()) <= _RADIUS and not exactly:
            nearest = min(distances, key=distances.__getitem__)
            self._set(picking, [spot for spot in picking.spots if spot != nearest])
        elif self._canvas.holds(column, row):
            x, y = (0 if exactly else int(_RADIUS / side) for side in self._canvas.pixel_sides)
            self._clicked += (Region(column, row, column + 1, row + 1).grown(x, y),)
            values = partial(Values, frame, self._processor)
            self._peaks.ask(self._clicked, partial(_peaks, values, self._clicked, exactly))

    def _take_peaks(self) -> None:
        if self._peaks.current and self._clicked:
            found, self._clicked = self._peaks.answer, ()
            self._peaks.ask(None, None)
            if found and (picking := self._picking()):
                self._set(picking, list(dict.fromkeys((*picking.spots, *found))))

    def _set(self, picking: _Picking, spots: list[Frequency]) -> None:
        try:
            step = picking.step.with_values({picking.parameter.name: spots})
        except FloatscopeError:  # the list is full
            QApplication.beep()
            return
        self._document.edit(self._document.recipe.with_step(picking.position, step))

    def _centres(self, spot: Frequency) -> list[QPointF]:
        """On the canvas, of the spot and of its mirror image."""
        assert self._canvas.frame
        extent = self._canvas.frame.extent
        sides = extent.width, extent.height
        places = (
            ((side // 2 + 0.5 + sign * part * side) % side for part, side in zip(spot, sides, strict=True))
            for sign in (1, -1)
        )
        return [self._canvas.from_image(QPointF(*place)) for place in places]

    def _refresh(self) -> None:
        picking = self._picking()
        if (spots := picking and picking.spots) != self._drawn:
            self._drawn = spots
            self._canvas.redraw()

    def _draw(self, painter: QPainter) -> QRectF:
        picking, path = self._picking(), QPainterPath()
        for centre in (one for spot in (picking.spots if picking else ()) for one in self._centres(spot)):
            path.addEllipse(centre, _RADIUS, _RADIUS)
        return QRectF() if path.isEmpty() else stroke(painter, path, _COLOUR)


def _peaks(
    values: partial[Values], regions: tuple[Region, ...], exactly: bool, check: Check
) -> list[Frequency]:
    """The picture is taken to be the logarithm of the amplitudes. A wave that lies between two pixels shares
    itself among them in proportion."""
    reader, found = values(check), []
    extent = reader.frame.extent
    for region in regions:
        around = region.grown(1, 1).within(extent.region())
        logs = np.nan_to_num(reader.result(around), nan=-np.inf).max(axis=2)
        left, top, right, bottom = region.within(around).moved(-around.left, -around.top)
        y, x = np.add(
            np.unravel_index(logs[top:bottom, left:right].argmax(), (bottom - top, right - left)), (top, left)
        )
        place = [around.left + x, around.top + y]
        for axis, (line, at) in enumerate(((logs[y], x), (logs[:, x], y))):
            if not exactly and 0 < at < len(line) - 1 and np.isfinite(line[at]):
                before, _, after = 10.0 ** np.minimum(line[at - 1 : at + 2] - line[at], 0)
                place[axis] += np.sign(after - before) * max(before, after) / (1 + max(before, after))
        fx, fy = (
            round(float(np.clip((at - side // 2) / side, -0.5, 0.5)), len(str(side)) + 1) + 0.0
            for at, side in zip(place, (extent.width, extent.height), strict=True)
        )
        found.append((fx, fy))
    return found
