"""The regions' figures. Those of one region run down the table, and several regions have a row each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from ...data.prefixes import Prefixed, prefixed
from ..controls import digits, theme
from ..controls.basic import style_for_figures
from .drawing import region_ink
from .region_figures import NAMES, SIDES, RegionFigures, names_in, square

_RARE = ("No data", "Infinite")  # these are out of sight while they are 0
_FIRST = ("Area", "Net sum", "Mean", "Std dev", "Sum")  # in a row, since a narrow table shows only its start
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class RegionTable(QTableWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[tuple[str, str], QTableWidgetItem] = {}  # the chosen region's, by side and name
        self.headings: dict[str, QTableWidgetItem] = {}  # likewise, by side
        self._regions: list[int] = []  # of each row, where there are several
        style_for_figures(self, "figures of the regions")
        self.setCornerButtonEnabled(False)
        self.setAutoScroll(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.horizontalHeader().setSectionsClickable(False)
        self.cellPressed.connect(self._choose_row)
        self.verticalHeader().sectionPressed.connect(self._choose_row)
        self._index = -1

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def show_figures(self, found: Sequence[RegionFigures], index: int, current: bool) -> None:
        """`index` is the chosen region's. Figures are faint until they are `current`."""
        several = len(found) > 1
        sides = SIDES if not several or (found[0].processed and found[0].source) else SIDES[1:]
        lines = [(number, side) for number in range(max(1, len(found))) for side in sides]
        units = {side: _unit(found, side) for side in sides}
        texts = [_texts(found[number], side, units[side]) if found else {} for number, side in lines]
        names = [*names_in(found)]
        titles = dict(zip(names, names, strict=True))
        if several:
            length = _length(max(one.geometry.area for one in found), found[0].geometry.unit)
            titles["Area"] = f"Area ({square(length.unit)})"
            names = [name for name in dict.fromkeys((*_FIRST, *names)) if name in titles]
            for (number, _), line in zip(lines, texts, strict=True):
                line["Area"] = _area(found[number].geometry.area, length)
        names = [name for name in names if name not in _RARE or any(t.get(name, "0") != "0" for t in texts)]

        self._regions = [number for number, _ in lines] * several
        self._shape(len(lines), [titles[name] for name in names])
        self.cells, self.headings = {}, {}
        for place, ((number, side), line) in enumerate(zip(lines, texts, strict=True)):
            title = f"{number + 1} {side.lower() * (len(sides) > 1)}".strip() if several else side
            heading = QTableWidgetItem(title + f" ({units[side].unit})" * bool(units[side].unit))
            (self.setVerticalHeaderItem if several else self.setHorizontalHeaderItem)(place, heading)
            if several:
                heading.setForeground(region_ink(number))
            for other, name in enumerate(names):
                cell = QTableWidgetItem(line.get(name, "–"))
                cell.setTextAlignment(_RIGHT)
                cell.setForeground(theme.colour("text" if current else "faint"))
                if several and number == index:
                    cell.setBackground(theme.colour("selected"))
                self.setItem(*((place, other) if several else (other, place)), cell)
                if number == index or not several:
                    self.cells[side, name], self.headings[side] = cell, heading
        if several:
            self.resizeColumnsToContents()
            if index != self._index and index in self._regions:
                across = self.horizontalScrollBar().value()
                self.scrollTo(self.model().index(self._regions.index(index) + len(sides) - 1, 0))
                self.horizontalScrollBar().setValue(across)
        self._index = index if index in self._regions else -1

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._regions:
            self.chosen.emit(self._index + (1 if event.key() == Qt.Key.Key_Down else -1))
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() + (60 if event.key() == Qt.Key.Key_Right else -60))
        else:
            super().keyPressEvent(event)

    def _shape(self, lines: int, names: list[str]) -> None:
        several, modes = bool(self._regions), QHeaderView.ResizeMode
        self.clear()
        self.setRowCount(lines if several else len(names))
        self.setColumnCount(len(names) if several else lines)
        (self.setHorizontalHeaderLabels if several else self.setVerticalHeaderLabels)(names)
        self.horizontalHeader().setSectionResizeMode(modes.Fixed if several else modes.Stretch)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 1 + 2 * several)

    def _choose_row(self, row: int, _: int = 0) -> None:
        if self._regions:
            self.chosen.emit(self._regions[row])


def area_text(found: RegionFigures) -> str:
    length = _length(found.geometry.area, found.geometry.unit)
    return f"{_area(found.geometry.area, length)} {square(length.unit)}"


def _length(area: float, unit: str) -> Prefixed:
    """The unit in whose square an area reads best."""
    return prefixed(math.sqrt(area), unit, eager=area >= 1e6)


def _area(area: float, length: Prefixed) -> str:
    area = length.number(length.number(area))
    return str(int(area)) if area.is_integer() and area < 2**53 else digits.significant(area, 7)


def _unit(found: Sequence[RegionFigures], side: str) -> Prefixed:
    ends = [abs(numbers[end]) for one in found if (numbers := one.numbers(side)) for end in ("Min", "Max")]
    size = max((end for end in ends if not math.isnan(end)), default=0)
    return prefixed(size, found[0].units[SIDES.index(side)]) if ends else Prefixed("")


def _texts(found: RegionFigures, side: str, shown: Prefixed) -> dict[str, str]:
    numbers = found.numbers(side)

    def text(name: str, value: Any) -> str:
        """Eight digits, or more where the value rides on a large offset. A whole number keeps them all."""
        if name in NAMES[:3]:
            return f"{value:,}"
        if name in ("Min", "Max"):
            own = "–" if np.isnan(value) else digits.pixel_value(found.dtype.type(value))
        elif value.is_integer() and abs(value) < 2**53:
            own = str(int(value))
        else:
            own = digits.rounded(value, min(abs(value) / 1e7, numbers["Std dev"] / 1e3 or math.inf))
        return digits.in_unit(own, shown)

    return {name: text(name, value) for name, value in numbers.items()}
