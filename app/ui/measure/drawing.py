"""Draws the marks over the picture. Each function returns the area that it may have touched."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from floatscope.gl import Region

from ...measure.shapes import Pixel, Transect
from ..canvas.widget import Canvas
from .marks import Marks

# These lie on the data, so they do not follow the theme.
_PLOTTED, _AREA, _FOUND, _SHADOW = QColor("#ffd23f"), QColor("#4de1ff"), QColor("white"), QColor(0, 0, 0, 170)
_HANDLE = 3.5


def centre(canvas: Canvas, pixel: Pixel) -> QPointF:
    return canvas.from_image(QPointF(pixel.column + 0.5, pixel.row + 0.5))


def corners(canvas: Canvas, box: Region) -> list[QPointF]:
    return [canvas.from_image(QPointF(x, y)) for x in (box.left, box.right) for y in (box.top, box.bottom)]


def draw_marks(canvas: Canvas, marks: Marks, painter: QPainter) -> QRectF:
    touched, zoom = QRectF(), canvas.zoom / canvas.devicePixelRatioF()
    if marks.area:
        handles, path = corners(canvas, marks.area.bounds), QPainterPath()
        (path.addEllipse if marks.area.ellipse else path.addRect)(QRectF(handles[0], handles[3]).normalized())
        touched |= stroke(painter, path, _AREA) | _handles(painter, handles, _AREA)
    if isinstance(marks.plotted, Transect):
        start, end = centre(canvas, marks.plotted.start), centre(canvas, marks.plotted.end)
        path = QPainterPath(start)
        path.lineTo(end)
        if marks.plotted.width > 1:
            band, width = QColor(_PLOTTED), marks.plotted.width * zoom
            band.setAlpha(70)
            painter.setPen(QPen(band, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
            painter.drawLine(QLineF(start, end))
            touched |= QRectF(start, end).normalized().adjusted(-width, -width, width, width)
        touched |= stroke(painter, path, _PLOTTED) | _handles(painter, [start], _PLOTTED)
        touched |= _handles(painter, [end], QColor("black"), _PLOTTED)  # the plot runs towards the hollow one
    elif marks.plotted:
        touched |= _sights(painter, centre(canvas, marks.plotted), zoom, _PLOTTED)
    if marks.found:
        touched |= _sights(painter, centre(canvas, marks.found), zoom, _FOUND)
    return touched


def stroke(painter: QPainter, path: QPainterPath, colour: QColor) -> QRectF:
    """With a dark edge, so that it shows on any colormap."""
    painter.strokePath(path, QPen(_SHADOW, 3.5))
    painter.strokePath(path, QPen(colour, 1.5))
    return path.boundingRect().adjusted(-4, -4, 4, 4)


def _handles(painter: QPainter, points: list[QPointF], fill: QColor, edge: QColor = _SHADOW) -> QRectF:
    touched = QRectF()
    painter.setPen(QPen(edge, 1.5))
    painter.setBrush(fill)
    for point in points:
        painter.drawEllipse(point, _HANDLE, _HANDLE)
        touched |= QRectF(point, point).adjusted(-6, -6, 6, 6)
    return touched


def _sights(painter: QPainter, point: QPointF, zoom: float, colour: QColor) -> QRectF:
    """Four ticks that leave the pixel itself in sight. They slant, or one would read as a minus sign."""
    path, gap = QPainterPath(), max(3, zoom / 2)
    for direction in (QPointF(1, 1), QPointF(-1, 1), QPointF(1, -1), QPointF(-1, -1)):
        path.moveTo(point + direction * gap)
        path.lineTo(point + direction * (gap + 7))
    return stroke(painter, path, colour)
