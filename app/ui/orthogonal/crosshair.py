"""The crosshair on the picture: a click places it, and its centre can be dragged."""

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication

from ...measure.shapes import Pixel
from ..canvas.widget import Canvas

# These lie on the data, so they do not follow the theme.
_LINE, _SHADOW = QColor(140, 255, 160, 210), QColor(0, 0, 0, 90)
_OPEN = 7  # the radius that the lines leave clear, and within which the centre can be gripped


class Crosshair(QObject):
    pointed = Signal(int, int)  # (column, row), perhaps off the image

    def __init__(self, canvas: Canvas) -> None:
        """Make it before the marks, whose gestures then come first."""
        super().__init__(canvas)
        self.pixel: Pixel | None = None
        self._canvas = canvas
        self._press: QPointF | None = None
        self._dragging = False
        canvas.installEventFilter(self)
        canvas.drawings.append(self._draw)

    def show(self, pixel: Pixel | None) -> None:
        if pixel != self.pixel:
            self.pixel = pixel
            self._canvas.redraw()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.pixel is None or not isinstance(event, QMouseEvent):
            return False
        kind, point, left = event.type(), event.position(), event.button() == Qt.MouseButton.LeftButton
        if kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick) and left:
            self._press, self._dragging = point, QLineF(point, self._centre(self.pixel)).length() <= _OPEN
            return self._dragging
        if kind == QEvent.Type.MouseMove and self._press is not None:
            if self._dragging:
                self.pointed.emit(*self._canvas.pixel_at(point))
            elif (point - self._press).manhattanLength() >= QApplication.startDragDistance():
                self._press = None  # it pans
        elif kind == QEvent.Type.MouseButtonRelease and left and self._press is not None:
            self._press, self._dragging = None, False
            if self._canvas.holds(*(pixel := self._canvas.pixel_at(point))):
                self.pointed.emit(*pixel)
        return False

    def _centre(self, pixel: Pixel) -> QPointF:
        return self._canvas.from_image(QPointF(pixel.column + 0.5, pixel.row + 0.5))

    def _draw(self, painter: QPainter) -> QRectF:
        if self.pixel is None:
            return QRectF()
        area = QRectF(self._canvas.rect())
        draw_cross(painter, self._centre(self.pixel), area)
        return area


def draw_cross(painter: QPainter, centre: QPointF, area: QRectF) -> None:
    x, y = centre.x() // 1 + 0.5, centre.y() // 1 + 0.5
    lines = [
        *(
            QLineF(start, y, end, y)
            for start, end in ((area.left(), x - _OPEN), (x + _OPEN, area.right()))
            if start < end
        ),
        *(
            QLineF(x, start, x, end)
            for start, end in ((area.top(), y - _OPEN), (y + _OPEN, area.bottom()))
            if start < end
        ),
    ]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(_SHADOW, 3), QPen(_LINE, 1)):
        painter.setPen(pen)
        painter.drawLines(lines)
    painter.restore()
