"""Says which curve of a plot is which. Names come from files, and a list shows them as plain text."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

_SAMPLE = QSize(14, 6)
_MOST_LINES = 2  # of entries; further ones scroll


class Legend(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("legend")
        self.setAccessibleName("legend")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setIconSize(_SAMPLE)
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._entries: Sequence[tuple[str, QPen]] = ()
        self.setMinimumWidth(120)
        self.hide()

    @property
    def names(self) -> list[str]:
        return [self.item(index).text() for index in range(self.count())]

    def show_entries(self, entries: Sequence[tuple[str, QPen]]) -> None:
        if entries != self._entries:
            self._entries = entries
            self.clear()
            for name, pen in entries:
                self.addItem(QListWidgetItem(self._sample(pen), " ".join(name.split())))
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if self.count():
            needed = sum(
                self.sizeHintForIndex(self.model().index(one, 0)).width() for one in range(self.count())
            )
            self.setFixedHeight(
                self.sizeHintForRow(0) * (1 if needed < self.width() - 12 else _MOST_LINES) + 1
            )

    def _sample(self, pen: QPen) -> QIcon:
        picture, pen = QPixmap(_SAMPLE * self.devicePixelRatioF()), QPen(pen)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(Qt.GlobalColor.transparent)
        pen.setWidthF(2 * self.devicePixelRatioF())
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        with QPainter(picture) as painter:
            painter.setPen(pen)
            painter.drawLine(0, _SAMPLE.height() // 2, _SAMPLE.width(), _SAMPLE.height() // 2)
        return QIcon(picture)
