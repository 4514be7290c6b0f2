"""Draws, moves and resizes marks with the mouse."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from floatscope.gl import Region

from ...measure.shapes import Area, Pixel, Transect
from ..canvas.widget import Canvas
from .drawing import centre, corners
from .marks import Mark, Marks

Shaping = Callable[[Pixel, bool], Mark]  # given the pixel under the pointer, and whether Shift is held
_REACH = 8


class MarkGestures(QObject):
    def __init__(self, canvas: Canvas, marks: Marks) -> None:
        super().__init__(canvas)
        self._canvas, self._marks = canvas, marks
        self._shaping: Shaping | None = None
        self._grip = QPointF()  # from the pointer to the centre of the pixel that it holds
        canvas.installEventFilter(self)

    def place_in_view(self) -> None:
        """The tool's mark, in the middle of the view: for those who use no mouse."""
        view = self._canvas.visible_region()
        if self._marks.tool and view.area:
            x, y, level = view.width // 4, view.height // 4, self._marks.tool in ("line", "point")
            middle = Pixel(view.left + view.width // 2, view.top + view.height // 2)
            start = Pixel(view.left + x, middle.row if level else view.top + y)
            end = Pixel(view.right - 1 - x, middle.row if level else view.bottom - 1 - y)
            self._marks.place(self._new(start)(middle if self._marks.tool == "point" else end, False))
            self._marks.take_up(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            return self._mouse(event)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._marks.tool:
            if event.key() == Qt.Key.Key_Escape:
                self._marks.take_up(None)
            elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self.place_in_view()
        return False

    def _mouse(self, event: QMouseEvent) -> bool:
        marks, point, kind = self._marks, event.position(), event.type()
        left = event.button() == Qt.MouseButton.LeftButton
        if (
            kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
            and left
            and marks.image.area
        ):
            self._grip = QPointF()
            if marks.tool:
                self._shaping = self._new(self._pixel(point))
            elif held := self._grab(point):
                self._shaping, self._grip = held[0], centre(self._canvas, held[1]) - point
            if marks.tool == "point":
                marks.place(self._pixel(point))
            return self._shaping is not None
        if kind == QEvent.Type.MouseButtonRelease and left and self._shaping:
            self._shaping = None
            marks.take_up(None)
            return True
        if kind == QEvent.Type.MouseMove and self._shaping:
            shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            mark = self._shaping(self._pixel(point + self._grip), shift)
            if mark not in (marks.plotted, marks.area) and marks.image.contains(mark.bounds):
                marks.place(mark)
        elif kind == QEvent.Type.MouseMove and not event.buttons():
            movable = not marks.tool and self._grab(point)
            self._canvas.setCursor(Qt.CursorShape.SizeAllCursor if movable else Qt.CursorShape.CrossCursor)
        return False

    def _pixel(self, point: QPointF) -> Pixel:
        at, image = self._canvas.pixel_at(point), self._marks.image
        return Pixel(min(max(at[0], 0), image.right - 1), min(max(at[1], 0), image.bottom - 1))

    def _new(self, start: Pixel) -> Shaping:
        tool, plotted = self._marks.tool, self._marks.plotted
        if tool == "line":
            return partial(
                _drawn_out,
                Transect(start, start, plotted.width if isinstance(plotted, Transect) else 1),
                "end",
            )
        return partial(_spanned, start, tool == "ellipse") if tool != "point" else lambda pixel, _: pixel

    def _grab(self, point: QPointF) -> tuple[Shaping, Pixel] | None:
        """What a drag from here does, and the pixel that it takes hold of."""
        canvas, plotted, area, here = self._canvas, self._marks.plotted, self._marks.area, self._pixel(point)

        def near(other: QPointF) -> bool:
            return QLineF(point, other).length() <= _REACH

        if isinstance(plotted, Pixel) and (near(centre(canvas, plotted)) or here == plotted):
            return lambda pixel, _: pixel, plotted
        if isinstance(plotted, Transect):
            for end, pixel in (("end", plotted.end), ("start", plotted.start)):
                if near(centre(canvas, pixel)):
                    return partial(_drawn_out, plotted, end), pixel
            if near(_nearest(point, centre(canvas, plotted.start), centre(canvas, plotted.end))):
                return partial(self._moved, plotted, here), here
        if area:
            box = area.bounds
            pixels = [Pixel(x, y) for x in (box.left, box.right - 1) for y in (box.top, box.bottom - 1)]
            for corner, pixel, opposite in zip(corners(canvas, box), pixels, pixels[::-1], strict=True):
                if near(corner):
                    return partial(_spanned, opposite, area.ellipse), pixel
            # One that fills the view leaves the drag to panning.
            if box.contains(Pixel(*canvas.pixel_at(point)).bounds) and not box.contains(
                canvas.visible_region()
            ):
                return partial(self._moved, area, here), here
        return None

    def _moved(self, mark: Transect | Area, start: Pixel, to: Pixel, shift: bool) -> Mark:
        box, image = mark.bounds, self._marks.image
        x = min(max(to.column - start.column, -box.left), image.right - box.right)
        y = min(max(to.row - start.row, -box.top), image.bottom - box.bottom)
        if isinstance(mark, Area):
            return replace(mark, bounds=Region(box.left + x, box.top + y, box.right + x, box.bottom + y))
        first, last = (Pixel(end.column + x, end.row + y) for end in (mark.start, mark.end))
        return Transect(first, last, mark.width)


def _drawn_out(line: Transect, end: str, to: Pixel, straight: bool) -> Transect:
    fixed = line.start if end == "end" else line.end
    if straight:
        level = abs(to.column - fixed.column) >= abs(to.row - fixed.row)
        to = Pixel(to.column, fixed.row) if level else Pixel(fixed.column, to.row)
    return Transect(fixed, to, line.width) if end == "end" else Transect(to, fixed, line.width)


def _spanned(fixed: Pixel, ellipse: bool, to: Pixel, square: bool) -> Area:
    if square:
        side = min(abs(to.column - fixed.column), abs(to.row - fixed.row))
        to = Pixel(
            *(start + int(math.copysign(side, end - start)) for start, end in zip(fixed, to, strict=True))
        )
    return Area(fixed.bounds.joined(to.bounds), ellipse)


def _nearest(point: QPointF, start: QPointF, end: QPointF) -> QPointF:
    along = end - start
    share = QPointF.dotProduct(point - start, along) / (QPointF.dotProduct(along, along) or 1)
    return start + along * min(max(share, 0), 1)
