"""The plot of source and result. Importing pyqtgraph is slow."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics
from PySide6.QtWidgets import QWidget

from ..controls import digits, theme
from ..controls.layout import column
from ..controls.plotting import still_plot
from .curves import Curves

_LARGEST = 1e150  # pyqtgraph squares its coordinates


class Plot(QWidget):
    """The result is read on the left axis, and a source that is another quantity on the right."""

    pointed = Signal(int)  # the sample nearest the pointer, or -1

    def __init__(self) -> None:
        super().__init__()
        self.widget = still_plot()
        self.widget.getPlotItem().layout.setContentsMargins(0, 6, 6, 0)
        self._left, self._right = self.widget.getViewBox(), pg.ViewBox(enableMouse=False, enableMenu=False)
        self._right.setZValue(self._left.zValue() - 1)
        self.widget.scene().addItem(self._right)
        self.widget.getAxis("right").linkToView(self._right)
        self._left.sigResized.connect(self._align)
        self.widget.scene().sigMouseMoved.connect(self._point)
        font = QFont(self.font())
        font.setPixelSize(10)
        for side in ("left", "right", "bottom"):
            axis = self.widget.getAxis(side)
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=1, autoReduceTextSpace=True)
            axis.enableAutoSIPrefix(False)
            axis.tickStrings = _tick_texts
        self.lines: dict[str, list[pg.PlotCurveItem]] = {"source": [], "result": []}
        self._shown: tuple[Curves | None, tuple[str, ...], bool] = (None, (), True)
        self.setLayout(column(self.widget))
        self.show_curves(*self._shown)

    def show_curves(self, curves: Curves | None, colours: tuple[str, ...], current: bool) -> None:
        """`colours` are the channels', where there are several. Curves that are not `current` are faint."""
        self._shown = (curves, colours, current)
        self.widget.setBackground(theme.colour("well"))
        apart = bool(curves and curves.processed and curves.source is not None and not curves.one_scale)
        self.widget.showAxis("right", apart)
        for side, tone in (("left", "accent" if apart else "muted"), ("right", "muted"), ("bottom", "muted")):
            self.widget.getAxis(side).setPen(theme.colour("line"))
            self.widget.getAxis(side).setTextPen(theme.colour(tone))
        for side, unit in zip(("right", "left"), curves.units if curves else ("", ""), strict=True):
            self.widget.getAxis(side).setLabel(html.escape(unit) or None, **{"font-size": "10px"})
        for box in (self._left, self._right):
            box.clear()
            box.enableAutoRange(y=True)
        self.lines = {"source": [], "result": []}
        self._mark_dates()
        if curves is None:
            return
        for name, values in (
            ("source", curves.source if curves.processed else None),
            ("result", curves.result),
        ):
            for channel, line in enumerate(() if values is None else values.T):
                colour = theme.colour("accent" if name == "result" else "muted")
                if values is not None and values.shape[1] > 1 and channel < len(colours):
                    colour = theme.legible(QColor(colours[channel]))
                    colour.setAlpha(255 if name == "result" else 110)
                drawn = np.where(np.abs(line.astype(float)) < _LARGEST, line, np.nan).astype(float)
                pen = pg.mkPen(colour, width=self.devicePixelRatio())
                item = pg.PlotCurveItem(pen=pen, antialias=len(line) < 2000, connect="finite")
                if np.isfinite(drawn).any():
                    item.setData(curves.along, drawn)
                item.setOpacity(1 if current else 0.45)
                (self._right if apart and name == "source" else self._left).addItem(item)
                self.lines[name].append(item)
        padding = 0.15 if 0 < len(curves.dates) < 8 else 0.01  # room for the first date and the last
        for box in (self._left, self._right):
            box.setXRange(curves.along.min(), curves.along.max(), padding=padding)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self.show_curves(*self._shown)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(-1)

    def _align(self) -> None:
        self._right.setGeometry(self._left.sceneBoundingRect())
        self._mark_dates()

    def _mark_dates(self) -> None:
        """Ticks at as many samples as there is room for. Round offsets from an epoch would be odd times."""
        curves, axis, ticks = self._shown[0], self.widget.getAxis("bottom"), None
        if curves and curves.dates:
            room = 1.3 * QFontMetrics(axis.style["tickFont"]).horizontalAdvance(curves.dates[0])
            count = max(1, int(self._left.width() / room))
            middles = np.linspace(curves.along.min(), curves.along.max(), 2 * count + 1)[1::2]
            samples = {int(np.abs(curves.along - middle).argmin()) for middle in middles}
            ticks = [[(curves.along[sample], curves.dates[sample]) for sample in sorted(samples)]]
        axis.setTicks(ticks)

    def _point(self, position: QPointF) -> None:
        if curves := self._shown[0]:
            self.pointed.emit(int(np.abs(curves.along - self._left.mapSceneToView(position).x()).argmin()))


def _tick_texts(values: list[float], scale: float, spacing: float) -> list[str]:
    """pyqtgraph's own would call every value on a large offset 1e+09."""
    return [digits.rounded(value, spacing / 10) for value in values]
