"""The colour bars, the marks in use and the scale bar. They lie under the picture, and cover none of it."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from floatscope.gl import MARKS, SOURCE, Analysis, ColourBar

from ...data import coordinates
from ...exports import legend, ticks
from ..controls import theme
from ..controls.throttle import Throttle
from ..panels.colormap import gradient
from .widget import Canvas

_MARGIN, _TOP, _BAR, _TEXT = 10, 6, 9, 14
_ROW = _BAR + _TEXT + 3
_LONGEST_SCALE, _LONGEST_RAMP = 110, 420
_NARROWEST, _MOST_ROWS = 170, 3  # bars with less room each go into further rows


class LegendBar(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self.setFixedHeight(_ROW + _TOP)
        self.setAccessibleName("colour bar and scale bar")
        self._canvas = canvas
        self._analysis: Analysis | None = None
        self._repaint = Throttle(self.update, 150, self)
        canvas.view_changed.connect(self.update)
        canvas.magnified.connect(self._repaint.request)

    def show_analysis(self, analysis: Analysis | None) -> None:
        self._analysis = analysis
        if analysis:  # or the picture would jump while there is none
            self._fit()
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

    @property
    def bars(self) -> tuple[ColourBar, ...]:
        return self._analysis.bars if self._analysis else ()

    def ticks(self, index: int = 0) -> list[tuple[float, str]]:
        """Places from 0 to 1 along a colour bar, with true values in the unit of its caption."""
        analysis = self._analysis
        if analysis is None or not self.bars:
            return []
        bar = self.bars[index]
        marks, shown = ticks.along(bar.values), legend.unit_of(bar)
        texts = legend.labels([shown.number(value) for _, value in marks])
        near = "" if analysis.exact or ticks.is_linear(bar.values) else "≈ "  # the ends are not round numbers
        return [
            (place, near * (place in (0, 1)) + text) for (place, _), text in zip(marks, texts, strict=True)
        ]

    def marks(self) -> list[tuple[str, str]]:
        """The text and the colour of each mark that the picture may hold."""
        if self._analysis is None or self._canvas.frame is None:
            return []
        display, summary = self._canvas.frame.request.display, self._analysis.summary
        names = ["−inf", "+inf"] * (display.mark_infinite and summary.infinite > 0)
        names += ["below", "above"] * display.mark_clipped
        return [("no data", display.nodata)] * (summary.holes > 0) + [(name, MARKS[name]) for name in names]

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._analysis:
            self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = QFont(self.font())
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(theme.colour("muted"))
            right = float(self.width() - _MARGIN)
            if scale := self.scale():
                painter.fillRect(QRectF(right - scale[0], _TOP + _BAR - 4, scale[0], 4), theme.colour("text"))
                self._write(painter, scale[1], right - scale[0] / 2)
            marks = self.marks()
            left, room = float(_MARGIN), right - _LONGEST_SCALE - 2 * _MARGIN - 40 * len(marks)
            columns = math.ceil(len(self.bars) / self._rows)
            for index in range(len(self.bars) if self._canvas.frame else 0):
                row, column = divmod(index, columns)
                painter.save()
                painter.translate(0, row * _ROW)
                start = left if self._rows == 1 else _MARGIN + column * room / columns
                left = max(left, start + self._draw_bar(painter, index, start, room / columns))
                painter.restore()
            for place, (text, colour) in enumerate(marks if room > 0 else ()):
                middle = left + 40 * place + 16
                painter.fillRect(QRectF(middle - 9, _TOP, 18, _BAR), QColor(colour))
                self._write(painter, text, middle)

    @property
    def _rows(self) -> int:
        room = self.width() - _LONGEST_SCALE - 3 * _MARGIN
        return min(math.ceil(len(self.bars) / max(1, room // _NARROWEST)) or 1, _MOST_ROWS)

    def _fit(self) -> None:
        self.setFixedHeight(_TOP + self._rows * _ROW)

    def caption(self, index: int) -> str:
        """Among paints, that of the source has no title of its own."""
        bar, frame = self.bars[index], self._canvas.frame
        is_paint = frame and frame.request.display.takes_as_painted(frame.descriptor)
        return legend.caption(replace(bar, title=bar.title or SOURCE) if is_paint else bar)

    def _draw_bar(self, painter: QPainter, index: int, left: float, room: float) -> float:
        """With its caption. Gives the width that they take."""
        metrics, bar = painter.fontMetrics(), self.bars[index]
        caption = metrics.elidedText(
            self.caption(index), Qt.TextElideMode.ElideMiddle, min(140, int(0.55 * room))
        )
        after = metrics.horizontalAdvance(caption) + 2 * _MARGIN
        ramp = QRectF(left, _TOP, min(_LONGEST_RAMP, room - after), _BAR)
        if ramp.width() < 20:
            return 0
        painter.fillRect(ramp.adjusted(-1, -1, 1, 1), theme.colour("line"))
        painter.fillRect(ramp, gradient(bar.colours, ramp.left(), ramp.right()))
        painter.drawText(round(ramp.right() + 6), _TOP + _BAR, caption)
        marks = [(ramp.left() + place * ramp.width(), place, text) for place, text in self.ticks(index)]
        boxes = [self._box(painter, text, x) for x, _, text in marks]
        for shown in ticks.with_room([(box.left(), box.right()) for box in boxes], 6):
            x, place, text = marks[shown]
            painter.fillRect(QRectF(x - place, ramp.bottom(), 1, 3), theme.colour("muted"))
            self._write(painter, text, x)
        return ramp.width() + after

    def _box(self, painter: QPainter, text: str, x: float) -> QRectF:
        width = painter.fontMetrics().horizontalAdvance(text) + 1
        return QRectF(max(1, min(x - width / 2, self.width() - width)), _TOP + _BAR + 2, width, _TEXT)

    def _write(self, painter: QPainter, text: str, x: float) -> None:
        painter.drawText(self._box(painter, text, x), Qt.AlignmentFlag.AlignCenter, text)
