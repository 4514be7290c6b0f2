"""Shows the source or the reference in the result's place: while a key is held, or beside a line."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication

from floatscope.gl import Analysis, Frame, Request

from ..bridge.renderer import Renderer
from ..document import Document, subject_of
from ..measure.drawing import stroke
from .counterpart import Counterpart, reference_of, source_of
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
        self._asked: Counterpart | None = None
        self._request: Request | None = None  # made of that
        self._refusal = ""  # why there is nothing to compare with
        self._told = ""  # the caption that is drawn
        self._wants_reference: bool | None = None  # None until the user has chosen
        self._dragging = False
        self._release = _Release(self)
        canvas.installEventFilter(self)
        canvas.drawings.append(self._draw)
        renderer.source_ready.connect(self._take)
        renderer.source_analysed.connect(self._take_analysis)
        renderer.source_failed.connect(self._take_failure)
        document.inspected_changed.connect(canvas.redraw)
        document.inputs_changed.connect(self._change)

    @property
    def active(self) -> bool:
        return self.peeking or self.split is not None

    @property
    def busy(self) -> bool:
        done = self.source and self.source.request is self._request and self.source.exact
        return self.active and not (done or self._refusal)

    @property
    def own_range(self) -> bool:
        """Whether the whole canvas shows the source, with a range other than the result's."""
        return self.peeking and self._fits() and not self._shares_range()

    @property
    def caption(self) -> str:
        """What is in the result's place, or why nothing is."""
        frame, asked = self._canvas.frame, self._asked
        if self._refusal or not asked:
            return self._refusal or "…"
        if self._fits():
            return asked.caption
        both_current = frame and self._document.is_shown_by(frame) and not self.busy
        return f"{asked.caption}: It has another size" if both_current else "…"

    @property
    def shows_reference(self) -> bool:
        """In the split. Unless the user has chosen, it does if that is another file, which no stage takes."""
        document = self._document
        if not document.can_compare or self._wants_reference is not None:
            return bool(document.can_compare and self._wants_reference)
        apart = document.inputs[document.reference] is not document.dataset
        return apart and document.reference not in document.needed_inputs

    def show_reference(self, shown: bool) -> None:
        self._wants_reference = shown
        self.split = 0.5 if self.split is None and shown else self.split
        self._change()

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
        if frame is None or not (self.active or self._asked or self._refusal):
            return
        wanted = None
        if self.active:
            of_reference = self.shows_reference and not self.peeking
            wanted = reference_of(frame, self._document) if of_reference else source_of(frame)
        if wanted is None:
            self._refusal = "The source has no such plane" * self.active
            self._asked = self.source = None  # the analysis stays: one that is unchanged may not come again
            self._renderer.drop_source()
        elif wanted != self._asked:
            self._asked, self._refusal = wanted, ""
            self._request = self._renderer.show_source(
                wanted.raster, wanted.recipe, wanted.inputs, wanted.layer
            )
        before = self.source if self._fits() else None
        if before and self._shares_range():
            before = replace(before, palette=frame.palette)
        canvas.show_before(before, 1.0 if self.peeking else self.split or 0.0)
        if self.caption != self._told:
            self._told = self.caption
            canvas.redraw()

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
        """Another file or another layer would be a false comparison. Only in a drag may it lag behind."""
        frame, source, asked = self._canvas.frame, self.source, self._asked
        if not (frame and source and asked) or self._refusal:
            return False
        subject = subject_of(source)
        return (
            (subject.raster, subject.inputs, subject.layer) == (asked.raster, asked.inputs, asked.layer)
            and (subject is self._request or self._document.dragging)
            and source.pixels_in(frame) is not None
        )

    def _shares_range(self) -> bool:
        frame, source = self._canvas.frame, self.source
        alike = frame and source and frame.palette.channels == source.palette.channels
        return bool(alike and self._asked and self._asked.shares_range)

    def _take_failure(self, error: Exception) -> None:
        if self._asked:
            self._refusal = " ".join(f"{self._asked.caption}: {error}".split())
            self._change()

    def _take(self, frame: Frame) -> None:
        self.source = frame if self._asked else None
        if frame.request is self._request and self._asked:
            self._refusal = ""  # a failure was an earlier request's
        self._change()

    def _take_analysis(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.changed.emit()

    def _change(self) -> None:
        self.refresh()
        self._canvas.redraw()
        self.changed.emit()

    def _draw(self, painter: QPainter) -> QRectF:
        canvas, index = self._canvas, self._document.inspected
        result = "Result"
        if index is not None:
            result = f"After {self._document.recipe.steps[index].stage.name}, stage {index + 1}"
        if self._document.look:
            result = f"Inside {self._document.processing.steps[-1].stage.name}"
        if self._document.subtracting:
            result += f" − {self._document.reference}"
        if self.peeking or self.split is None:
            text = self.caption if self.peeking else result * (result != "Result")
            return _tag(painter, text, canvas.width() - _MARGIN, _MARGIN, -1) if text else QRectF()
        x, y = self.split * canvas.width(), canvas.height() - _MARGIN - 22
        path = QPainterPath(QPointF(x, 0))
        path.lineTo(x, canvas.height())
        for side in (-1, 1):
            path.moveTo(x + 5 * side, canvas.height() / 2 - 5)
            path.lineTo(x + 10 * side, canvas.height() / 2)
            path.lineTo(x + 5 * side, canvas.height() / 2 + 5)
        touched = stroke(painter, path, QColor("white")) | _tag(painter, result, x + 8, y, 1)
        return touched | _tag(painter, self.caption, x - 8, y, -1)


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


def _tag(painter: QPainter, text: str, x: float, y: float, side: int) -> QRectF:
    if side < 0:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, max(round(x) - 24, 160))
    width = painter.fontMetrics().horizontalAdvance(text) + 16
    box = QRectF(x if side > 0 else x - width, y, width, 22)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 190))
    painter.drawRoundedRect(box, 5, 5)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box
