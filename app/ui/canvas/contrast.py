"""Sets the range by a drag with the right button: sideways moves it, up narrows it and down widens it."""

import math

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent

from floatscope.gl import Range

from ..controls import digits
from ..document import Document
from ..panels.display import DisplayPanel
from .widget import Canvas

_SPAN, _DOUBLING = 400, 120  # the drags that move the range by its own width, and that double its width


class ContrastDrag(QObject):
    def __init__(self, document: Document, canvas: Canvas, panel: DisplayPanel) -> None:
        super().__init__(canvas)
        self._document, self._panel = document, panel
        self._start: tuple[QPointF, float, float] | None = None
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        if event.button() == Qt.MouseButton.RightButton:
            pressed = event.type() != QEvent.Type.MouseButtonRelease
            self._start = (event.position(), *self._panel.limits()) if pressed else None
            self._document.set_dragging(pressed)
            return True
        if self._start and event.type() == QEvent.Type.MouseMove:
            origin, low, high = self._start
            drag, span = event.position() - origin, high - low or abs(high) or 1.0
            middle, half = (
                low / 2 + high / 2 + span * drag.x() / _SPAN,
                span / 2 * 2 ** (drag.y() / _DOUBLING),
            )
            low, high = (digits.snapped(middle + side * half, half / 500) for side in (-1, 1))
            if math.isfinite(high - low):
                self._panel.set_range(Range("fixed", low, high))
        return False
