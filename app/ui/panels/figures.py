"""The result's statistics, as text."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from floatscope.gl import Analysis

from ..controls import digits, plain

_NAMES = ("Min", "Max", "Mean", "Std dev", "No data", "Infinite")
_SHORT = 10  # characters; longer figures get a line each


class FiguresTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._captions = {name: plain.Label(name, "small") for name in _NAMES}
        self.values = {name: plain.ElidedLabel("–", "figure") for name in _NAMES}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._columns = 0
        self._arrange(2)

    def show_analysis(self, analysis: Analysis) -> None:
        summary = analysis.summary
        total = max(1, summary.count + summary.holes + summary.infinite)
        texts = [level(one, analysis) for one in (summary.minimum, summary.maximum, summary.mean)]
        texts.append(digits.significant(summary.std, 4))
        for count in (summary.holes, summary.infinite):
            texts.append(f"{digits.significant(100 * count / total)}%" if count else "none")
        for label, text in zip(self.values.values(), texts, strict=True):
            label.setText(text if analysis.exact or text == "–" else f"≈ {text}")
        for name, count in (("No data", summary.holes), ("Infinite", summary.infinite)):
            self.values[name].setToolTip(f"{count:,} of {total:,} values" if analysis.exact else "")
        self._arrange(2 if max(map(len, texts)) <= _SHORT else 1)

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for index, name in enumerate(_NAMES):
                line, column = divmod(index, columns)
                self._grid.addWidget(self._captions[name], line, 2 * column, Qt.AlignmentFlag.AlignLeft)
                self._grid.addWidget(self.values[name], line, 2 * column + 1)
            self._grid.setColumnStretch(1, 1)
            self._grid.setColumnStretch(3, columns - 1)


def level(value: float, analysis: Analysis) -> str:
    """A value of the result, to four digits; or to more, where it rides on a large offset."""
    low, high = analysis.limits
    spread = max(min(high - low, 4 * analysis.summary.std), abs(value - (low / 2 + high / 2)))
    resolution = min(spread, abs(value)) / 1e3 if spread > 0 else abs(value) / 1e6
    return digits.rounded(value, min(resolution, 1) if abs(value) < 1e9 else resolution)  # 65535 is no 65540
