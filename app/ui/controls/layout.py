"""Layouts with the panels' spacing."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QLayout, QScrollArea, QWidget

from .plain import Label

Item = QWidget | QLayout | None  # None is empty space that stretches


def row(*items: Item, spacing: int = 6, grow: Item = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing, grow)


def column(*items: Item, spacing: int = 6, grow: Item = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing, grow)


class Form(QFormLayout):
    """Captions on the left, and controls that fill the rest."""

    def __init__(self, caption_width: int = 0) -> None:
        super().__init__()
        self._caption_width = caption_width
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(6)
        self.setVerticalSpacing(6)
        self.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add(self, caption: str, control: QWidget | QLayout) -> None:
        label = Label(caption, "muted")
        label.setMinimumSize(self._caption_width, 22)
        self.addRow(label, control)


def padded(widget: QWidget, layout: QLayout, x: int = 10, y: int = 8) -> QWidget:
    layout.setContentsMargins(x, y, x, y)
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    content.setObjectName("panel")
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def _box(direction: QBoxLayout.Direction, items: tuple[Item, ...], spacing: int, grow: Item) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item, int(item is grow))
        else:
            box.addLayout(item, int(item is grow))
    return box
