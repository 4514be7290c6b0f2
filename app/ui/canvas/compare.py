"""Shows the source in the result's place: while a key is held, or on one side of a line."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication

from floatscope.gl import Analysis, Display, Frame, Range

from ..bridge.renderer import Renderer
from ..bridge.values import shares_scale, source_region
from ..document import Document, subject_of
from ..measure.drawing import stroke
from .widget import Canvas

PEEK_KEY = Qt.Key.Key_O
_REACH, _MARGIN = 7, 10


class Comparison(QObject):
    changed = Signal()

    def __init__(self, document: Document, canvas: Canvas, renderer: Renderer) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._renderer = document, canvas, renderer
        self.peeking = False
        self.split: float | None = None  # the source's share of the canvas's width
        self.source: Frame | None = None  # as last computed, with a range of its own
        self.analysis: Analysis | None = None  # of that
        self._asked: tuple[object, ...] | None = None
        self._dragging = False
        self._release = _Release(self)
        canvas.installEventFilter(self)
        canvas.drawings.append(self._draw)
        renderer.source_ready.connect(self._take)
        renderer.source_analysed.connect(self._take_analysis)
        document.inspected_changed.connect(canvas.redraw)

    @property
    def active(self) -> bool:
        return self.peeking or self.split is not None

    @property
    def busy(self) -> bool:
        return self.active and not (self._fits() and self.source and self.source.exact)

    @property
    def own_range(self) -> bool:
        """Whether the whole canvas shows the source, with a range other than the result's."""
        frame = self._canvas.frame
        return self.peeking and self._fits() and frame is not None and not shares_scale(frame)

    def peek(self, peeking: bool) -> None:
        self.peeking = peeking
        app = QApplication.instance()
        assert app
        (app.installEventFilter if peeking else app.removeEventFilter)(self._release)
        self._change()

    def set_split(self, split: bool) -> None:
        self.split = 0.5 if split else None
        self._change()

    def move_split(self, to: float) -> None:
        self.split = min(max(to, 0.0), 1.0)
        self._change()

    def refresh(self) -> None:
        """Call it for each new frame."""
        frame, canvas = self._canvas.frame, self._canvas
        if frame is None or not (self.active or self._asked):
            return
        if self.active:
            raster = subject_of(frame).raster
            region = source_region(frame) or raster.header.extent.region()
            wanted = (raster, region, _for_source(frame.request.display), frame.layer)
            if wanted != self._asked:
                self._asked = wanted
                self._renderer.show_source(*wanted)
        elif self._asked:
            self._asked = self.source = None  # the analysis stays: one that is unchanged may not come again
            self._renderer.drop_source()
        before = self.source if self.active and self._fits() else None
        if before and shares_scale(frame) and before.extent.channels == frame.extent.channels:
            before = replace(before, palette=frame.palette)
        canvas.show_before(before, 1.0 if self.peeking else self.split or 0.0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or self.split is None:
            return False
        x, width, kind = event.position().x(), self._canvas.width(), event.type()
        near = abs(x - self.split * width) <= _REACH
        if event.button() == Qt.MouseButton.LeftButton:
            was, self._dragging = self._dragging, near and kind != QEvent.Type.MouseButtonRelease
            return was or self._dragging
        if kind == QEvent.Type.MouseMove and self._dragging:
            self.move_split(x / width)
        elif kind == QEvent.Type.MouseMove and near and not event.buttons():
            self._canvas.setCursor(Qt.CursorShape.SplitHCursor)
            return True
        return False

    def _fits(self) -> bool:
        """Another file's or another layer's source would be a false comparison."""
        frame, source = self._canvas.frame, self.source
        return bool(
            frame
            and source
            and (subject_of(source).raster, source.request.layer) == (subject_of(frame).raster, frame.layer)
            and source_region(source) == source_region(frame)
        )

    def _take(self, frame: Frame) -> None:
        self.source = frame if self.active else None
        self._change()

    def _take_analysis(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.changed.emit()

    def _change(self) -> None:
        self.refresh()
        self._canvas.redraw()
        self.changed.emit()

    def _draw(self, painter: QPainter) -> QRectF:
        canvas, index, frame = self._canvas, self._document.inspected, self._canvas.frame
        result = "Result"
        if index is not None:
            result = f"After {self._document.recipe.steps[index].stage.name}, stage {index + 1}"
        source = "Source"
        if self.source and frame and self.source.extent.layers != frame.extent.layers:
            source += f", layer {self.source.layer}"
        if self.peeking or self.split is None:
            text = source if canvas.before_share else result * (index is not None)
            return _tag(painter, text, canvas.width() - _MARGIN, _MARGIN, -1) if text else QRectF()
        x, y = self.split * canvas.width(), canvas.height() - _MARGIN - 22
        path = QPainterPath(QPointF(x, 0))
        path.lineTo(x, canvas.height())
        for side in (-1, 1):
            path.moveTo(x + 5 * side, canvas.height() / 2 - 5)
            path.lineTo(x + 10 * side, canvas.height() / 2)
            path.lineTo(x + 5 * side, canvas.height() / 2 + 5)
        touched = stroke(painter, path, QColor("white")) | _tag(painter, result, x + 8, y, 1)
        return touched | _tag(painter, source if self._fits() else "…", x - 8, y, -1)


class _Release(QObject):
    """Ends a look at the source when its key comes up, or when the window can no longer hear that."""

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison)
        self._end = comparison.peek

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        released = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyRelease
        if released and isinstance(event, QKeyEvent):
            released = event.key() == PEEK_KEY and not event.isAutoRepeat()
        if released or event.type() == QEvent.Type.WindowDeactivate:
            self._end(False)
        return False


def _for_source(display: Display) -> Display:
    """Numbers that were chosen for the result say nothing about another quantity."""
    tints = tuple(tint.unfixed() for tint in display.composite)
    return replace(
        display, range=Range() if display.range.mode == "fixed" else display.range, composite=tints
    )


def _tag(painter: QPainter, text: str, x: float, y: float, side: int) -> QRectF:
    width = painter.fontMetrics().horizontalAdvance(text) + 16
    box = QRectF(x if side > 0 else x - width, y, width, 22)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 190))
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box
