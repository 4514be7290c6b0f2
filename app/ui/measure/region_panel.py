"""The region's statistics, for source and result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QGridLayout, QWidget

from ...data.prefixes import Prefixed, prefixed
from ...measure.region import Figures
from ..bridge.inquiry import Inquiry
from ..controls import digits, plain
from ..controls.basic import icon_button
from ..controls.layout import column, padded, row
from ..controls.throttle import Throttle
from .mark_field import MarkField
from .marks import Marks
from .measurements import RegionFigures

NAMES = ("Count", "No data", "Infinite", "Min", "Max", "Mean", "Std dev", "Median", "Sum")
_SIDES = ("Source", "Result")


class RegionPanel(QWidget):
    def __init__(
        self,
        marks: Marks,
        inquiry: Inquiry[RegionFigures],
        use_range: Callable[[], None],
        export: Callable[[], None],
        crop: Callable[[], None],
    ) -> None:
        super().__init__()
        self._inquiry = inquiry
        self.place = MarkField("size and place of the region", marks, lambda: marks.area)
        self.range_button = icon_button("contrast", "Set the range from the region", use_range)
        self.export_button = icon_button("export", "Export the region", export)
        self.crop_button = icon_button("crop", "Crop to the region", crop)
        self.copy_button = icon_button("copy", "Copy the figures, with every digit", self.copy)
        self.error = plain.Paragraph("error")
        self.cells = {(side, name): plain.Label(role="figure") for side in _SIDES for name in NAMES}
        self.headings = {side: plain.Label(side, "small") for side in _SIDES}
        grid = QGridLayout()
        self.channels = plain.Label(role="tag")
        grid.addWidget(self.channels, 0, 0)
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(12)
        for line, name in enumerate(NAMES, 1):
            grid.addWidget(plain.Label(name, "small"), line, 0)
        for place, side in enumerate(_SIDES, 1):
            grid.setColumnStretch(place, 1)
            for line, label in enumerate([self.headings[side], *(self.cells[side, one] for one in NAMES)]):
                label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(label, line, place)
        remove = icon_button("close", "Remove", marks.remove_area)
        buttons = row(
            self.range_button, self.crop_button, self.copy_button, self.export_button, remove, spacing=0
        )
        self.place.setMinimumWidth(168)
        heading = row(plain.Label("REGION", "heading"), self.place, buttons, grow=self.place)
        padded(self, column(heading, self.error, grid, None, spacing=4), 8, 6)
        self.setMaximumWidth(420)
        self._redraw = Throttle(self._draw, 40, self)
        inquiry.changed.connect(self._redraw.defer)
        self.place.refused.connect(self.error.say)
        self._draw()

    def copy(self) -> None:
        if (found := self._inquiry.answer) and self._inquiry.current:
            columns = [_numbers(one) if one else [""] * len(NAMES) for one in (found.source, found.result)]
            lines = [("", *_SIDES), *zip(NAMES, *columns, strict=True)]
            QGuiApplication.clipboard().setText("".join("\t".join(map(str, line)) + "\n" for line in lines))

    def _draw(self) -> None:
        found, current = self._inquiry.answer, self._inquiry.current
        self.error.say(self._inquiry.failure)
        self.channels.setText(found.channels if found else "")
        for button in (self.range_button, self.copy_button):
            button.setEnabled(current and found is not None)
        sides, units = ((found.source, found.result), found.units) if found else ((None, None), ("", ""))
        for side, figures, unit in zip(_SIDES, sides, units, strict=True):
            shown = prefixed(max(map(abs, _numbers(figures)[3:5])), unit) if figures else Prefixed("")
            self.headings[side].setText(f"{side} ({shown.unit})" if shown.unit else side)
            texts = _texts(figures, found.dtype, shown) if figures and found else ["–"] * len(NAMES)
            for name, text in zip(NAMES, texts, strict=True):
                self.cells[side, name].setText(text)
                self.cells[side, name].setEnabled(
                    current
                )  # faint until it is this region's and this recipe's


def _numbers(figures: Figures) -> list[float]:
    summary = figures.summary
    rest = (summary.minimum, summary.maximum, summary.mean, summary.std, figures.median, figures.sum)
    return [summary.count, summary.holes, summary.infinite, *map(float, rest)]


def _texts(figures: Figures, dtype: np.dtype[Any], shown: Prefixed) -> list[str]:
    numbers, spread = _numbers(figures), float(figures.summary.std)

    def derived(value: float) -> str:
        """Eight digits, or more where the value rides on a large offset. A whole number keeps them all."""
        if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        return digits.rounded(value, min(abs(value) / 1e7, spread / 1e3 or math.inf))

    extremes = ["–" if math.isnan(value) else digits.pixel_value(dtype.type(value)) for value in numbers[3:5]]
    values = (digits.in_unit(text, shown) for text in (*extremes, *map(derived, numbers[5:])))
    return [*(f"{count:,}" for count in numbers[:3]), *values]
