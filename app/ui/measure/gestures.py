"""Draws, moves and resizes marks with the mouse."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from ...measure.shapes import Aperture, Pixel, Polygon, Roi, Shape, Transect
from ..canvas.widget import Canvas
from .drawing import centre
from .marks import Mark, Marks, Tool
from .shaping import Shaping, circled, drawn_out, handles, in_line, moved, spanned

_REACH = 8
_FIRST_APERTURE = circled(Pixel(0, 0), Pixel(5, 0))
_HINTS: dict[Tool, str] = {
    "polygon": "Click each corner. Double-click or press Enter to finish",
    "aperture": "Click the aperture's centre, or drag from there to its radius",
}


def hint(tool: Tool) -> str:
    return _HINTS.get(tool, f"Drag on the picture to place the {tool}, or press Enter")


class MarkGestures(QObject):
    def __init__(self, canvas: Canvas, marks: Marks) -> None:
        super().__init__(canvas)
        self._canvas, self._marks = canvas, marks
        self._shaping: Shaping | None = None
        self._adding = False  # the drag makes a further region, which is not there yet
        self._grip = QPointF()  # from the pointer to the centre of the pixel that it holds
        self._pressed = QPointF()
        canvas.installEventFilter(self)

    def place_in_view(self) -> None:
        """The tool's mark, in the middle of the view: for those who use no mouse."""
        view, tool = self._canvas.visible_region().within(self._marks.image), self._marks.tool
        if tool and view.area:
            x, y, level = view.width // 4, view.height // 4, tool in ("line", "point")
            middle = Pixel(view.left + view.width // 2, view.top + view.height // 2)
            start = Pixel(view.left + x, middle.row if level else view.top + y)
            end = Pixel(view.right - 1 - x, middle.row if level else view.bottom - 1 - y)
            self._adding = True
            if tool == "polygon":
                self._put(Polygon((Pixel(middle.column, start.row), end, Pixel(start.column, end.row))))
            elif tool == "aperture":
                self._put(self._aperture_at(middle))
            else:
                self._put(self._new(start)(middle if tool == "point" else end, False))
            self._marks.take_up(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        marks = self._marks
        if isinstance(event, QMouseEvent):
            return self._outline(event) if marks.tool == "polygon" else self._mouse(event)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and marks.tool:
            if event.key() == Qt.Key.Key_Escape:
                marks.take_up(None)
            elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._close_outline() if marks.outline else self.place_in_view()
        return False

    def _mouse(self, event: QMouseEvent) -> bool:
        marks, point, kind = self._marks, event.position(), event.type()
        left = event.button() == Qt.MouseButton.LeftButton
        if self._is_press(event):
            self._grip, self._pressed, self._adding = QPointF(), point, bool(marks.tool)
            if marks.tool:
                self._shaping = self._new(self._pixel(point))
            elif held := self._grab(point):
                marks.choose(held[2])
                self._shaping, self._grip = held[0], centre(self._canvas, held[1]) - point
            if marks.tool == "point":
                marks.place(self._pixel(point))
            return self._shaping is not None
        if kind == QEvent.Type.MouseButtonRelease and left and self._shaping:
            if marks.tool == "aperture" and self._adding:
                self._put(self._aperture_at(self._pixel(self._pressed)))
            self._shaping = None
            marks.take_up(None)
            return True
        if kind == QEvent.Type.MouseMove and self._shaping:
            if not (marks.tool == "aperture" and self._adding and _distance(point, self._pressed) < 3):
                self._put(self._shaping(self._pixel(point + self._grip), _has_shift(event)))
        elif kind == QEvent.Type.MouseMove and not event.buttons():
            movable = not marks.tool and self._grab(point)
            self._canvas.setCursor(Qt.CursorShape.SizeAllCursor if movable else Qt.CursorShape.CrossCursor)
        return False

    def _outline(self, event: QMouseEvent) -> bool:
        """Each click adds a corner to the polygon. One on the first corner, or a double click, ends it."""
        marks, point = self._marks, event.position()
        if not marks.image.area:
            return False
        corners, pixel = marks.outline[:-1], self._pixel(point)
        pixel = in_line(corners[-1], pixel) if corners and _has_shift(event) else pixel
        if self._is_press(event):
            ends = (corners[0], corners[-1]) if len(corners) > 2 else ()
            if any(_distance(point, centre(self._canvas, end)) <= _REACH / 2 or end == pixel for end in ends):
                self._close_outline()
            elif corners[-1:] != (pixel,):
                marks.sketch((*corners, pixel, pixel))
            return True
        if event.type() == QEvent.Type.MouseMove and corners:
            marks.sketch((*corners, pixel))
        return False

    def _close_outline(self) -> None:
        if len(corners := self._marks.outline[:-1]) > 2:
            self._marks.add(Polygon(corners))
            self._marks.take_up(None)

    def _is_press(self, event: QMouseEvent) -> bool:
        pressed = event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        return pressed and event.button() == Qt.MouseButton.LeftButton and self._marks.image.area > 0

    def _put(self, mark: Mark) -> None:
        marks = self._marks
        if not marks.image.contains(mark.bounds):
            return
        if self._adding and isinstance(mark, Shape):
            self._adding = False
            marks.add(mark)
        elif mark not in (marks.plotted, marks.area):
            marks.place(mark)

    def _pixel(self, point: QPointF) -> Pixel:
        at, image = self._canvas.pixel_at(point), self._marks.image
        return Pixel(min(max(at[0], 0), image.right - 1), min(max(at[1], 0), image.bottom - 1))

    def _new(self, start: Pixel) -> Shaping:
        tool, plotted = self._marks.tool, self._marks.plotted
        if tool == "line":
            width = plotted.width if isinstance(plotted, Transect) else 1
            return partial(drawn_out, Transect(start, start, width), "end")
        if tool == "aperture":
            return partial(circled, start)
        return partial(spanned, start, tool == "ellipse") if tool != "point" else lambda pixel, _: pixel

    def _aperture_at(self, pixel: Pixel) -> Aperture:
        """With the last one's radii, so that stars are measured alike, as far as the image has room."""
        marks = self._marks
        earlier = (one for one in (marks.area, *marks.regions[::-1]) if isinstance(one, Aperture))
        aperture = replace(next(earlier, _FIRST_APERTURE), centre=pixel)
        room = min(*pixel, marks.image.right - 1 - pixel.column, marks.image.bottom - 1 - pixel.row) + 1
        return replace(aperture, radius=min(aperture.radius, room))

    def _grab(self, point: QPointF) -> tuple[Shaping, Pixel, int] | None:
        """What a drag from here does, the pixel that it takes hold of, and the region that it chooses."""
        canvas, marks, here = self._canvas, self._marks, self._pixel(point)
        plotted, chosen = marks.plotted, marks.chosen

        def away(place: tuple[float, float]) -> float:
            return _distance(point, canvas.from_image(QPointF(*place)))

        def by_handle(mark: Roi | Transect) -> tuple[Shaping, Pixel, int] | None:
            nearest = min(handles(mark), key=lambda one: away(one.place))
            middle = (
                away((mark.centre[0] + 0.5, mark.centre[1] + 0.5)) if isinstance(mark, Aperture) else None
            )
            if middle is not None and middle <= min(away(nearest.place), _REACH):  # or a small one stays put
                return partial(moved, mark, marks.image, here), here, chosen
            return (nearest.shaping, nearest.pixel, chosen) if away(nearest.place) <= _REACH else None

        if isinstance(plotted, Pixel) and (
            _distance(point, centre(canvas, plotted)) <= _REACH or here == plotted
        ):
            return lambda pixel, _: pixel, plotted, chosen
        if isinstance(plotted, Transect):
            if held := by_handle(plotted):
                return held
            ends = centre(canvas, plotted.start), centre(canvas, plotted.end)
            if _distance(point, _nearest(point, *ends)) <= _REACH:
                return partial(moved, plotted, marks.image, here), here, chosen
        if marks.area and (held := by_handle(marks.area)):
            return held
        under = Pixel(*canvas.pixel_at(point)).bounds
        for index, region in sorted(enumerate(marks.regions), key=lambda one: one[1].bounds.area):
            # One that fills the view leaves the drag to panning.
            box = region.bounds
            if (
                box.contains(under)
                and region.inside(under).all()
                and not box.contains(canvas.visible_region())
            ):
                return partial(moved, region, marks.image, here), here, index
        return None


def _has_shift(event: QMouseEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)


def _distance(one: QPointF, other: QPointF) -> float:
    return QLineF(one, other).length()


def _nearest(point: QPointF, start: QPointF, end: QPointF) -> QPointF:
    along = end - start
    share = QPointF.dotProduct(point - start, along) / (QPointF.dotProduct(along, along) or 1)
    return start + along * min(max(share, 0), 1)
