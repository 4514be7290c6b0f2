"""The help sheet. It is made from the menus, so it cannot fall behind them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QWidget

from ..commands import bare, leaves
from ..controls import plain
from ..controls.layout import column, padded, row, scrolling

Rows = list[tuple[str, str]]

_COLUMNS = 4
_MOUSE = [
    ("Zoom", "Wheel"),
    ("Pan, or move a mark", "Drag"),
    ("Straight line, square", "Shift+drag"),
    ("Contrast", "Right-drag"),
    ("A stage's output", "Click its card"),
    ("Place the tool's mark", "Enter"),
    ("Put the tool down", "Esc"),
]


class KeySheet(QDialog):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.sections: dict[str, Rows] = {}
        for (title, *_), action in leaves(window.menuBar()):
            if keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
                self.sections.setdefault(title, []).append((bare(action.text()), keys))
        self.sections["On the picture"] = _MOUSE
        columns, lengths = [column(spacing=14) for _ in range(_COLUMNS)], [0] * _COLUMNS
        for title, rows in self.sections.items():
            shortest = lengths.index(min(lengths))
            columns[shortest].addLayout(_section(title, rows))
            lengths[shortest] += len(rows) + 2
        for one in columns:
            one.addStretch(1)
        content = padded(QWidget(), row(*columns, spacing=28), 20, 16)
        area = scrolling(content)
        area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        padded(self, column(area), 0, 0)
        self.resize(content.sizeHint().boundedTo(self.screen().availableSize() * 0.94))


def _section(title: str, rows: Rows) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.addWidget(plain.Label(title.upper(), "heading"), 0, 0)
    for line, (name, keys) in enumerate(rows, 1):
        grid.addWidget(plain.Label(name, "figure"), line, 0)
        grid.addWidget(plain.Label(keys, "tag"), line, 1, Qt.AlignmentFlag.AlignRight)
    return grid
