"""One section, beside the picture or below it. Along their common side it pans and zooms with the picture."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from ..canvas.widget import Canvas
from ..controls import theme
from .crosshair import draw_cross
from .cut import Cut

GAP = 3  # between it and the picture


class SideView(QWidget):
    """Layer 0 lies next to the picture."""

    pointed = Signal(int, int)  # the column or the row, and the position along the axis
    stepped = Signal(int)  # by this many layers

    def __init__(self, canvas: Canvas, cut: Cut, *, beside: bool) -> None:
        super().__init__()
        self.cut, self._canvas, self._beside = cut, canvas, beside
        self._title, self._depth, self._ratio = "", 1, 0.0
        self._pixel = self._position = 0
        self._scroll = 0.0  # how much of the stack lies out of sight before it, where it does not fit
        self._thickness, self._held, self._turned = 0.0, False, 0
        self.setAccessibleName("side view" if beside else "front view")
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.hide()
        cut.changed.connect(self.update)

    def show_axis(self, title: str, depth: int, ratio: float) -> None:
        """`ratio` is a layer's thickness in pixels. With 0 the stack just fills the view."""
        self._title, self._depth, self._ratio = title, depth, ratio

    def show_cross(self, pixel: int, position: int) -> None:
        self._pixel, self._position = pixel, position
        self.update()

    @property
    def caption(self) -> str:
        picture, notes = self.cut.picture, [self._title]
        notes += [] if self._ratio else ["not to scale"]
        notes += [f"1 layer in {picture.read.every}"] if picture and picture.read.every > 1 else []
        return self.cut.failure or " · ".join(notes)

    def placement(self) -> QTransform:
        """From (pixel, position), where a centre is at a half, to the widget."""
        corner, next_one = (self._canvas.from_image(QPointF(at, at)) for at in (0, 1))
        start, size = (one.y() if self._beside else one.x() for one in (corner, next_one - corner))
        room = (self.width() if self._beside else self.height()) - GAP
        thickness = self._ratio * abs(size) or room / self._depth
        middle, scroll = (self._position + 0.5) * thickness, self._scroll
        if self._held:  # no further than it must, or the drag would run away
            scroll = min(max(scroll, middle - room), middle)
        elif thickness != self._thickness or not 0 <= middle - scroll <= room:
            scroll = middle - room / 2
        self._scroll, self._thickness = max(0, min(scroll, self._depth * thickness - room)), thickness
        if self._beside:
            return QTransform(0, size, thickness, 0, GAP - self._scroll, start)
        return QTransform(size, 0, 0, thickness, start, GAP - self._scroll)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(GAP * self._beside, GAP * (not self._beside), 0, 0)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("window"))
            painter.fillRect(area, theme.colour("canvas"))
            painter.setClipRect(area)
            placement, picture = self.placement(), self.cut.picture
            if picture:
                painter.save()
                painter.setTransform(placement)
                painter.setClipRect(
                    QRectF(0, 0, picture.image.width(), self._depth), Qt.ClipOperation.IntersectClip
                )
                painter.scale(1, picture.read.every)
                painter.setOpacity(1 if self.cut.current else 0.6)
                painter.drawImage(0, 0, picture.image)
                painter.restore()
            draw_cross(painter, placement.map(QPointF(self._pixel + 0.5, self._position + 0.5)), area)
            self._write_caption(painter, area.adjusted(5, 3, -5, -3))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.button() == Qt.MouseButton.LeftButton
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            point = self.placement().inverted()[0].map(event.position() + QPointF(0.5, 0.5))
            self.pointed.emit(math.floor(point.x()), math.floor(point.y()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = math.trunc((turned := self._turned - event.angleDelta().y()) / 120)
        self._turned = turned - 120 * notches
        self.stepped.emit(notches)

    def _write_caption(self, painter: QPainter, area: QRectF) -> None:
        font = painter.font()
        font.setPixelSize(10)
        painter.setFont(font)
        flags = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignBottom
        box = painter.boundingRect(area, flags, self.caption)
        painter.fillRect(box.adjusted(-3, -1, 3, 1), theme.colour("canvas", 190))
        painter.setPen(theme.colour("error" if self.cut.failure else "muted"))
        painter.drawText(area, flags, self.caption)
