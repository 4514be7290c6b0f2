"""The plot of source and result. Importing pyqtgraph is slow."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPen
from PySide6.QtWidgets import QWidget

from ..controls import digits, theme
from ..controls.layout import column
from ..controls.plotting import still_plot
from .curves import Curves
from .drawing import region_ink
from .traces import ANY_REGION, Trace, keys

_LARGEST = 1e150  # pyqtgraph squares its coordinates
_DASHES = (None, (4, 2), (1, 2), (4, 2, 1, 2), (8, 2), (4, 2, 1, 2, 1, 2), (1, 4), (4, 5))  # one a channel


class Plot(QWidget):
    """The result is read on the left axis, and a source that is another quantity on the right."""

    pointed = Signal(int)  # the sample nearest the pointer, or -1
    picked = Signal(int)  # likewise, while the button is held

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
        self.widget.viewport().installEventFilter(self)
        font = QFont(self.font())
        font.setPixelSize(10)
        for side in ("left", "right", "bottom"):
            axis = self.widget.getAxis(side)
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=1, autoReduceTextSpace=True)
            axis.enableAutoSIPrefix(False)
            axis.tickStrings = _tick_texts
        self.lines: dict[str, list[pg.PlotCurveItem]] = {"source": [], "result": []}
        self.keys: list[tuple[str, QPen]] = []  # for the legend
        self.layer_line = pg.InfiniteLine()
        self.layer_line.hide()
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
        self.lines, self.keys = {"source": [], "result": []}, []
        self.layer_line.setPen(theme.colour("warning"))
        self._left.addItem(self.layer_line, ignoreBounds=True)
        self._mark_dates()
        if curves is None:
            return
        sides = {"result": curves.result}
        sides |= {"source": curves.source} if curves.processed and curves.source is not None else {}
        for name, values in sides.items():
            for channel, line in enumerate(values.T):
                trace = curves.traces[name][channel]
                drawn = np.where(np.abs(line.astype(float)) < _LARGEST, line, np.nan).astype(float)
                pen = self._pen(trace, name, colours)
                item = pg.PlotCurveItem(pen=pen, antialias=len(line) < 2000, connect="finite")
                if np.isfinite(drawn).any():
                    item.setData(curves.along, drawn)
                item.setZValue(name == "result")
                item.setOpacity(1 if current else 0.45)
                (self._right if apart and name == "source" else self._left).addItem(item)
                self.lines[name].append(item)
        shown = {side: curves.traces[side] for side in sides}
        self.keys = [(text, self._pen(trace, side, colours)) for text, side, trace in keys(shown)]
        padding = 0.15 if 0 < len(curves.dates) < 8 else 0.01  # room for the first date and the last
        for box in (self._left, self._right):
            box.setXRange(curves.along.min(), curves.along.max(), padding=padding)

    def show_layer(self, sample: int | None) -> None:
        """The cursor, at the sample that is the layer on view."""
        curves = self._shown[0]
        self.layer_line.setVisible(bool(curves and sample is not None))
        if curves and sample is not None:
            self.layer_line.setValue(curves.along[sample])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseMove)
        is_held = isinstance(event, QMouseEvent) and event.buttons() == Qt.MouseButton.LeftButton
        if isinstance(event, QMouseEvent) and is_held and event.type() in kinds:
            self.picked.emit(self._sample_at(self.widget.mapToScene(event.position().toPoint())))
        return False

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self.show_curves(*self._shown)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(-1)

    def _pen(self, trace: Trace, side: str, colours: tuple[str, ...]) -> QPen:
        """Several regions have their colours on the picture, and their channels then differ by dashes."""
        colour, dash = theme.colour("accent" if side == "result" else "muted"), 0
        if trace.region is not None:
            colour = theme.colour("text") if trace.region == ANY_REGION else region_ink(trace.region)
            dash = trace.channel or 0
        elif trace.channel is not None:
            colour = theme.legible(QColor(colours[trace.channel % len(colours)]))
        if trace.name and side == "source":
            colour.setAlpha(110)
        pen: QPen = pg.mkPen(colour, width=self.devicePixelRatio(), dash=_DASHES[dash % len(_DASHES)])
        return pen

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
        self.pointed.emit(self._sample_at(position))

    def _sample_at(self, position: QPointF) -> int:
        curves = self._shown[0]
        return int(np.abs(curves.along - self._left.mapSceneToView(position).x()).argmin()) if curves else -1


def _tick_texts(values: list[float], scale: float, spacing: float) -> list[str]:
    """pyqtgraph's own would call every value on a large offset 1e+09."""
    return [digits.rounded(value, spacing / 10) for value in values]
