"""A mark as whole numbers that can be typed over."""

import re
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal

from floatscope.gl import Region

from ...measure.shapes import Area, Pixel, Transect
from ..controls.basic import Field
from .marks import Mark, Marks

_FORMS = {Pixel: "column, row", Transect: "column, row to column, row", Area: "width × height at column, row"}


class MarkField(Field):
    refused = Signal(str)

    def __init__(self, name: str, marks: Marks, mark: Callable[[], Mark | None]) -> None:
        super().__init__(name)
        self._marks, self._mark = marks, mark
        self.edited.connect(self._place)
        marks.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if mark := self._mark():
            box = mark.bounds
            self.setToolTip(_FORMS[type(mark)])
            if isinstance(mark, Transect):
                self.show_value("{}, {} to {}, {}".format(*mark.start, *mark.end))
            else:
                self.show_value(
                    f"{box.width} × {box.height} at " * isinstance(mark, Area) + f"{box.left}, {box.top}"
                )
        else:
            self.show_value("")

    def _place(self, text: str) -> None:
        mark, image = self._mark(), self._marks.image
        if mark is None:
            return
        typed: Mark | None = None
        match mark, [int(word) for word in re.findall(r"-?\d{1,12}", text)]:
            case Pixel(), [column, row]:
                typed = Pixel(column, row)
            case Transect() as line, [column, row, to_column, to_row]:
                typed = replace(line, start=Pixel(column, row), end=Pixel(to_column, to_row))
            case Area() as area, [width, height, left, top]:
                typed = replace(area, bounds=Region(left, top, left + width, top + height))
        if typed and typed.bounds.area and image.contains(typed.bounds):
            self._marks.place(typed)
        else:
            self._refresh()
            self.refused.emit(
                f"Type {_FORMS[type(mark)]}, inside the image's {image.width} × {image.height}."
            )
