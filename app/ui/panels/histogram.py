"""The result's histogram, with the ends of the colormap as lines to drag. Importing pyqtgraph is slow."""

import math

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QFont, QResizeEvent
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from floatscope.gl import Analysis

from ..controls import plain, theme
from ..controls.layout import column
from ..controls.plotting import still_plot
from .colormap import gradient
from .histogram_axis import HistogramAxis

_MARGIN = 0.06  # room to drag a limit outwards
_STRIP = 0.11  # the height of the colours, where the tallest bar is 1


class Histogram(QWidget):
    held = Signal(bool)
    limits_dragged = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.axis: HistogramAxis | None = None
        self.ticks: list[tuple[float, str]] = []
        self._limits = (math.nan, math.nan)
        self._colours: NDArray[np.float32] = np.zeros((2, 3), np.float32)
        self._dragging = False

        self.plot = still_plot()
        self.plot.hideAxis("left")
        self.plot.setYRange(-_STRIP - 0.03, 1.05, padding=0)
        self._scale = self.plot.getAxis("bottom")
        self._font = QFont(self.font())
        self._font.setPixelSize(10)
        self._scale.setStyle(tickFont=self._font, tickLength=3, tickTextOffset=1)
        self._scale.setHeight(18)
        self._bars = pg.PlotCurveItem(pen=None, fillLevel=0)
        self._strip = QGraphicsRectItem()
        self._strip.setPen(Qt.PenStyle.NoPen)
        self.lines = (self._line(), self._line())
        for item in (self._bars, self._strip, *self.lines):
            self.plot.addItem(item)
        self._restyle()
        self.setLayout(column(self.plot))
        self.setToolTip(
            plain.tooltip(
                "Drag a line to set that end of the colormap.\nBars show the square root of the count."
            )
        )

    def show_analysis(self, analysis: Analysis) -> None:
        if self._dragging:  # the axis follows the limits, and must not move under the pointer
            return
        usable = analysis.summary.count > 0 and np.isfinite([*analysis.limits, *analysis.edges]).all()
        self.axis = HistogramAxis(analysis.edges) if usable else None
        for item in (self._bars, self._strip, *self.lines):
            item.setVisible(bool(usable))
        if self.axis:
            self._limits = analysis.limits
            heights = np.sqrt(analysis.counts / max(1, analysis.counts.max()))
            self._bars.setData(np.linspace(0, 1, len(analysis.edges)), heights, stepMode="center")
            low, high = (min(max(self.axis.position(limit), -2), 3) for limit in analysis.limits)
            left, right = min(0, low), max(1, high)
            left, right = left - _MARGIN * (right - left), right + _MARGIN * (right - left)
            self.plot.setXRange(left, right, padding=0)
            self.lines[0].setBounds((left, high))
            self.lines[1].setBounds((low, right))
            self.lines[0].setValue(low)
            self.lines[1].setValue(high)
            self._strip.setRect(QRectF(left, -_STRIP - 0.03, right - left, _STRIP))
            self._paint_strip()
        self._place_ticks()

    def show_colours(self, colours: NDArray[np.float32]) -> None:
        if colours is not self._colours:
            self._colours = colours
            self._paint_strip()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_ticks()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._restyle()

    def _restyle(self) -> None:
        self.plot.setBackground(theme.colour("well"))
        self._scale.setPen(theme.colour("line"))
        self._scale.setTextPen(theme.colour("muted"))
        self._bars.setBrush(theme.colour("muted", 190))
        for line in self.lines:
            line.setPen(pg.mkPen(theme.colour("accent"), width=1.5))
            line.setHoverPen(pg.mkPen(theme.colour("text"), width=2))

    def _line(self) -> pg.InfiniteLine:
        line = pg.InfiniteLine(movable=True)
        line.addMarker("o", position=0.92, size=8)
        line.setCursor(Qt.CursorShape.SizeHorCursor)
        line.setVisible(False)
        line.sigDragged.connect(self._drag)
        line.sigPositionChangeFinished.connect(self._release)
        return line

    def _drag(self, line: pg.InfiniteLine) -> None:
        assert self.axis
        if not self._dragging:
            self._dragging = True
            self.held.emit(True)
        value = self.axis.round_value(line.value(), 0.5 / self.width())
        low, high = self._limits
        self._limits = (min(value, high), high) if line is self.lines[0] else (low, max(value, low))
        self._paint_strip()
        self.limits_dragged.emit(*self._limits)

    def _release(self) -> None:
        if self._dragging:
            self._dragging = False
            self.held.emit(False)

    def _paint_strip(self) -> None:
        low, high = (line.value() for line in self.lines)
        self._strip.setBrush(QBrush(gradient(self._colours, low, max(high, low + 1e-3))))

    def _place_ticks(self) -> None:
        """As many as fit: a value such as 1000000000.25 keeps all its digits."""
        self.ticks = []
        for count in range(5, 0, -1) if self.axis else ():
            assert self.axis
            self.ticks = self.axis.ticks(count)
            widest = max(len(text) for _, text in self.ticks) * 0.65 * self._font.pixelSize()
            if widest + 6 < 0.6 * self.width() / count:
                break
        self._scale.setTicks([self.ticks])
