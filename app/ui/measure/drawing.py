"""Draws the marks over the picture. Each function returns the area that it may have touched."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from ...measure.shapes import Aperture, Area, Pixel, Polygon, Roi, Transect
from ..canvas.widget import Canvas
from ..controls import theme
from .marks import Marks
from .shaping import handles

# These lie on the data, so they do not follow the theme.
_PLOTTED, _FOUND, _SHADOW = QColor("#ffd23f"), QColor("white"), QColor(0, 0, 0, 170)
_REGIONS = ("#4de1ff", "#ff8a3d", "#6ee06e", "#ff6ec7", "#a98bff", "#d9c58b", "#ff5555", "#3fbfa8")
_HANDLE = 3.5


def centre(canvas: Canvas, pixel: Pixel) -> QPointF:
    return canvas.from_image(QPointF(pixel.column + 0.5, pixel.row + 0.5))


def region_colour(index: int) -> str:
    return _REGIONS[index % len(_REGIONS)]


def region_ink(index: int) -> QColor:
    """Its colour on a panel."""
    return theme.legible(QColor(region_colour(index)).darker(125))


def draw_marks(canvas: Canvas, marks: Marks, painter: QPainter) -> QRectF:
    touched, zoom, regions = QRectF(), canvas.zoom / canvas.devicePixelRatioF(), marks.regions
    for index, region in enumerate(regions):
        number = str(index + 1) * (len(regions) > 1)
        touched |= _region(canvas, painter, region, QColor(region_colour(index)), number)
    if marks.area:
        points = [canvas.from_image(QPointF(*handle.place)) for handle in handles(marks.area)]
        touched |= _handles(painter, points, QColor(region_colour(marks.chosen)))
    if marks.outline:
        points, path = [centre(canvas, corner) for corner in marks.outline], QPainterPath()
        path.addPolygon(QPolygonF(points))
        colour = QColor(region_colour(len(regions)))
        touched |= stroke(painter, path, colour) | _handles(painter, points[:-1], colour)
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


def _region(canvas: Canvas, painter: QPainter, region: Roi, colour: QColor, label: str) -> QRectF:
    def box(left: float, top: float, right: float, bottom: float) -> QRectF:
        return QRectF(
            *(canvas.from_image(QPointF(*one)) for one in ((left, top), (right, bottom)))
        ).normalized()

    def circle(x: float, y: float, radius: float) -> QRectF:
        return box(x + 0.5 - radius, y + 0.5 - radius, x + 0.5 + radius, y + 0.5 + radius)

    path, touched = QPainterPath(), QRectF()
    match region:
        case Area():
            (path.addEllipse if region.ellipse else path.addRect)(box(*region.bounds))
        case Polygon():
            path.addPolygon(QPolygonF([centre(canvas, corner) for corner in region.corners]))
            path.closeSubpath()
        case Aperture():
            path.addEllipse(circle(*region.centre, region.radius))
            annulus = QPainterPath()
            for radius in (region.inner, region.outer):
                annulus.addEllipse(circle(*region.centre, radius))
            touched = stroke(painter, annulus, colour, 0.7)
    touched |= stroke(painter, path, colour)
    if label:
        top = min(
            (path.elementAt(index) for index in range(path.elementCount())), key=lambda one: (one.y, one.x)
        )
        corner = touched.topLeft() + QPointF(touched.width() / 2, 0)
        corner = corner if not isinstance(region, Polygon) else QPointF(top.x, top.y - 4)
        tag = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(label) + 8, painter.fontMetrics().height())
        tag.moveCenter(
            QPointF(corner.x(), max(corner.y(), min(tag.height(), touched.bottom())) - tag.height() / 2)
        )
        painter.fillRect(tag, _SHADOW)
        painter.setPen(colour)
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, label)
        touched |= tag.adjusted(-1, -1, 1, 1)
    return touched


def stroke(painter: QPainter, path: QPainterPath, colour: QColor, width: float = 1.5) -> QRectF:
    """With a dark edge, so that it shows on any colormap."""
    painter.strokePath(path, QPen(_SHADOW, width + 2))
    painter.strokePath(path, QPen(colour, width))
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
