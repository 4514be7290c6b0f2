"""A card's count of objects, which opens their table."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton


def counted(counts: Sequence[int]) -> str:
    return f"{', '.join(f'{count:,}' for count in counts)} object{'s' * (list(counts) != [1])}"


class CountButton(QPushButton):
    def __init__(self) -> None:
        super().__init__("Table…")
        self.setToolTip("Show or hide the table of these objects")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedSize(230, 26)  # so that a new count does not lay the panel out again

    def show_counts(self, counts: Sequence[int], *, exact: bool) -> None:
        """Those of the channels on view. A preview's are only a guess."""
        self.setText(f"{'about ' * (not exact)}{counted(counts)} · Table…" if counts else "Table…")
