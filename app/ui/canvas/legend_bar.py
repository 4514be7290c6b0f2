"""The colour bar, the marks in use and the scale bar. They lie under the picture, and so cover none of it."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from floatscope.gl import MARKS, Analysis

from ...data import coordinates
from ...data.prefixes import Prefixed, prefixed
from ...exports import legend, pictures
from ..controls import digits, theme
from ..controls.throttle import Throttle
from ..panels.colormap import gradient
from ..panels.figures import level
from ..panels.histogram_axis import HistogramAxis
from .widget import Canvas

_MARGIN, _TOP, _BAR, _TEXT = 10, 6, 9, 14
_LONGEST_SCALE, _LONGEST_RAMP = 110, 420


class LegendBar(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.setFixedHeight(_TOP + _BAR + _TEXT + 3)
        self.setAccessibleName("colour bar and scale bar")
        self._canvas = canvas
        self._analysis: Analysis | None = None
        self._repaint = Throttle(self.update, 150, self)
        canvas.view_changed.connect(self.update)
        canvas.magnified.connect(self._repaint.request)

    def show_analysis(self, analysis: Analysis | None) -> None:
        self._analysis = analysis
        self._repaint.request()

    def scale(self) -> tuple[float, str] | None:
        """The scale bar's length in the widget's units, and its label. It holds at the view's centre."""
        frame, view = self._canvas.frame, self._canvas.visible_region()
        if frame is None or frame.request.surface:
            return None
        row = min(max((view.top + view.bottom) / 2, 0), frame.extent.height)
        columns = np.array([0, 1]) + (view.left + view.right) / 2
        lengths, unit = coordinates.distances(frame.descriptor.grid, columns, np.full(2, row))
        each = float(lengths[1]) / self._canvas.pixel_sides[0]
        if not 0 < each < math.inf:
            return None
        number, per_unit, unit = legend.round_length(_LONGEST_SCALE * each, unit)
        return number * per_unit / each, f"{number:g} {unit}"

    def unit(self) -> Prefixed:
        """That of the colour bar's ticks."""
        frame, limits = self._canvas.frame, self._analysis.limits if self._analysis else (0,)
        return prefixed(max(map(abs, limits)), frame.descriptor.unit if frame else "")

    def ticks(self) -> list[tuple[float, str]]:
        """Places from 0 to 1 along the colour bar, with true values. The ends come first."""
        analysis = self._analysis
        if analysis is None or not np.isfinite([*analysis.limits, *analysis.edges]).all():
            return []
        axis, near = HistogramAxis(analysis.edges), "" if analysis.exact else "≈ "
        low, high = map(axis.position, analysis.limits)
        written = partial(digits.in_unit, shown=self.unit())
        ends = [near + written(level(value, analysis)) for value in analysis.limits]
        if not low < high:
            return [(0.5, ends[0])]
        inner = [
            axis.round_value(low + share * (high - low), 0.06 * (high - low)) for share in (0.5, 0.25, 0.75)
        ]
        return [
            *zip((0.0, 1.0), ends, strict=True),
            *(((axis.position(one) - low) / (high - low), written(digits.shortest(one))) for one in inner),
        ]

    def marks(self) -> list[tuple[str, str]]:
        """The text and the colour of each mark that the picture may hold."""
        if self._analysis is None or self._canvas.frame is None:
            return []
        display, summary = self._canvas.frame.request.display, self._analysis.summary
        names = ["−inf", "+inf"] * (display.mark_infinite and summary.infinite > 0)
        names += ["below", "above"] * display.mark_clipped
        return [("no data", display.nodata)] * (summary.holes > 0) + [(name, MARKS[name]) for name in names]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = QFont(self.font())
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(theme.colour("muted"))
            right = float(self.width() - _MARGIN)
            if scale := self.scale():
                painter.fillRect(QRectF(right - scale[0], _TOP + _BAR - 4, scale[0], 4), theme.colour("text"))
                self._write(painter, scale[1], right - scale[0] / 2, 0.5)
            frame, marks = self._canvas.frame, self.marks()
            if frame is None:
                return
            unit = painter.fontMetrics().elidedText(self.unit().unit, Qt.TextElideMode.ElideRight, 90)
            unit_width = painter.fontMetrics().horizontalAdvance(f"  {unit}") * bool(unit)
            width = min(_LONGEST_RAMP, right - _LONGEST_SCALE - 3 * _MARGIN - unit_width - 40 * len(marks))
            if width < 40:
                return
            self._draw_ramp(painter, pictures.ramp(frame.request.display, frame.extent.channels), width)
            painter.drawText(round(_MARGIN + width + 6), _TOP + _BAR, unit)
            for place, (text, colour) in enumerate(marks):
                middle = 2 * _MARGIN + width + unit_width + 40 * place + 22
                painter.fillRect(QRectF(middle - 9, _TOP, 18, _BAR), QColor(colour))
                self._write(painter, text, middle, 0.5)

    def _draw_ramp(self, painter: QPainter, colours: NDArray[np.float32], width: float) -> None:
        bar = QRectF(_MARGIN, _TOP, width, _BAR)
        painter.fillRect(bar.adjusted(-1, -1, 1, 1), theme.colour("line"))
        painter.fillRect(bar, gradient(colours, bar.left(), bar.right()))
        taken: list[QRectF] = []
        for place, text in self.ticks():
            x, anchor = bar.left() + place * width, place if place in (0, 1) else 0.5
            box = self._box(painter, text, x, anchor).adjusted(-5, 0, 5, 0)
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                painter.fillRect(QRectF(x - place, bar.bottom(), 1, 3), theme.colour("muted"))
                self._write(painter, text, x, anchor)

    def _box(self, painter: QPainter, text: str, x: float, anchor: float) -> QRectF:
        width = painter.fontMetrics().horizontalAdvance(text) + 1
        return QRectF(min(x - anchor * width, self.width() - width), _TOP + _BAR + 2, width, _TEXT)

    def _write(self, painter: QPainter, text: str, x: float, anchor: float) -> None:
        painter.drawText(self._box(painter, text, x, anchor), Qt.AlignmentFlag.AlignCenter, text)
