"""Lines of figures, painted as one widget: labels would be laid out again for every new digit."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QFont, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from ..controls import plain, theme
from .tints import Series, tint

_LINE, _SWATCH = 17, 8
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Line(NamedTuple):
    caption: str
    figure: str
    tip: str = ""
    series: Series | None = None  # whose colour stands before it
    share: float | None = None  # of the width that a bar behind it takes


class Table(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.lines: Sequence[Line] = ()
        self.setAccessibleName(name)
        self.setFixedHeight(0)

    def show_lines(self, lines: Sequence[Line]) -> None:
        if lines != self.lines:
            self.lines = lines
            self.setAccessibleDescription("\n".join(f"{line.caption} {line.figure}" for line in lines))
            self.setFixedHeight(_LINE * len(lines))
            self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and 0 <= event.y() // _LINE < len(self.lines):
            QToolTip.showText(event.globalPos(), plain.tooltip(self.lines[event.y() // _LINE].tip), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        font = QFont(self.font())
        font.setPixelSize(11)
        with QPainter(self) as painter:
            painter.setFont(font)
            metrics, indented = painter.fontMetrics(), any(line.series is not None for line in self.lines)
            for index, (caption, figure, _, series, share) in enumerate(self.lines):
                area = QRect(0, index * _LINE, self.width(), _LINE)
                if series is not None:
                    painter.fillRect(0, area.center().y() - 3, _SWATCH, _SWATCH, tint(series))
                area.setLeft((_SWATCH + 4) * indented)
                if share is not None:
                    width = round(area.width() * min(1, share))
                    painter.fillRect(area.left(), area.top() + 1, width, _LINE - 2, theme.colour("raised"))
                area.adjust(2, 0, -2, 0)
                painter.setPen(theme.colour("text"))
                painter.drawText(area, _RIGHT, figure)
                room = area.width() - metrics.horizontalAdvance(figure) - 8
                painter.setPen(theme.colour("muted"))
                painter.drawText(area, _LEFT, metrics.elidedText(caption, Qt.TextElideMode.ElideRight, room))
