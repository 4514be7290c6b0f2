"""A mark as numbers that can be typed over."""

import re
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal

from floatscope.gl import Region

from ...measure.shapes import Aperture, Area, Pixel, Polygon, Transect
from ..controls import digits
from ..controls.basic import Field
from .marks import Mark, Marks

_FORMS = {
    Pixel: "column, row",
    Transect: "column, row to column, row",
    Area: "width × height at column, row",
    Polygon: "column, row; column, row; … for three corners or more",
    Aperture: "radius in inner to outer at column, row, with radii that rise from 1",
}


class MarkField(Field):
    refused = Signal(str)

    def __init__(self, name: str, marks: Marks, mark: Callable[[], Mark | None]) -> None:
        super().__init__(name)
        self._marks, self._mark = marks, mark
        self.edited.connect(self._place)
        marks.changed.connect(self._refresh)

    def _refresh(self) -> None:
        mark = self._mark()
        self.setToolTip(_FORMS[type(mark)] if mark else "")
        self.show_value(as_text(mark) if mark else "")

    def _place(self, text: str) -> None:
        mark, image = self._mark(), self._marks.image
        if mark is None:
            return
        typed = _typed(mark, text)
        if typed and typed.bounds.area and image.contains(typed.bounds):
            self._marks.place(typed)
        else:
            self._refresh()
            self.refused.emit(
                f"Type {_FORMS[type(mark)]}, inside the image's {image.width} × {image.height}."
            )


def as_text(mark: Mark) -> str:
    match mark:
        case Pixel():
            return "{}, {}".format(*mark)
        case Transect():
            return "{}, {} to {}, {}".format(*mark.start, *mark.end)
        case Area(bounds=box):
            return f"{box.width} × {box.height} at {box.left}, {box.top}"
        case Polygon():
            return "; ".join(map(as_text, mark.corners))
        case Aperture():
            numbers = (mark.radius, mark.inner, mark.outer, *mark.centre)
            return "{} in {} to {} at {}, {}".format(*(digits.shortest(float(one)) for one in numbers))


def _typed(mark: Mark, text: str) -> Mark | None:
    """A mark of the same kind. Only an aperture takes fractions."""
    if isinstance(mark, Aperture):
        match [float(word) for word in re.findall(r"-?\d{1,12}(?:\.\d+)?", text)]:
            case [radius, inner, outer, x, y] if (circle := Aperture((x, y), radius, inner, outer)).is_valid:
                return circle
        return None
    match mark, [] if re.search(r"\d\.\d", text) else [int(word) for word in re.findall(r"-?\d{1,12}", text)]:
        case Pixel(), [column, row]:
            return Pixel(column, row)
        case Transect() as line, [column, row, to_column, to_row]:
            return replace(line, start=Pixel(column, row), end=Pixel(to_column, to_row))
        case Area() as area, [width, height, left, top]:
            return replace(area, bounds=Region(left, top, left + width, top + height))
        case Polygon(), numbers if len(numbers) >= 6 and len(numbers) % 2 == 0:
            return Polygon(tuple(map(Pixel, numbers[::2], numbers[1::2])))
    return None
