"""A message over the picture. It interrupts nothing, and stays until it is dismissed or put right."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from ..controls import plain, theme
from ..controls.basic import icon_button
from ..controls.layout import padded, row

_MARGIN = 14
_LONGEST = 900  # characters; a shader compiler can say far more than fits


class Remedy(NamedTuple):
    text: str
    action: Callable[[], None]


class Banner(QFrame):
    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setObjectName("banner")
        self.hide()
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._canvas = canvas
        self._remedy: Remedy | None = None
        self._offering = False
        self.message = plain.Paragraph()
        self.remedy_button = QPushButton()
        self.remedy_button.clicked.connect(self._apply_remedy)
        self.close_button = icon_button("close", "Dismiss", self.dismiss)
        padded(
            self, row(self.message, self.remedy_button, self.close_button, spacing=10, grow=self.message), 12
        )
        canvas.installEventFilter(self)

    def tell(self, problem: Exception | str, remedy: Remedy | None = None) -> None:
        text = str(problem)
        self._remedy, self._offering = remedy, False
        theme.restyle(self, "offer", False)
        self.message.say(text[:_LONGEST] + "…" * (len(text) > _LONGEST))
        self.remedy_button.setText(remedy.text if remedy else "")
        self.remedy_button.setVisible(remedy is not None)
        self._place()
        self.show()
        self.raise_()

    def offer(self, text: str, remedy: Remedy) -> None:
        """It is no problem of the picture's, so `withdraw` leaves it."""
        self.tell(text, remedy)
        self._offering = True
        theme.restyle(self, "offer", True)

    def end_offer(self) -> None:
        if self._offering:
            self.dismiss()

    def withdraw(self) -> None:
        if not self._offering:
            self.dismiss()

    def dismiss(self) -> None:
        self._offering = False
        self.hide()
        self.message.say("")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and not self.isHidden():
            self._place()
        return False

    def _apply_remedy(self) -> None:
        self.dismiss()
        if self._remedy:
            self._remedy.action()

    def _place(self) -> None:
        area = self._canvas.size()
        width = min(640, area.width() - 2 * _MARGIN)
        height = max(self.heightForWidth(width), 42)
        self.setGeometry((area.width() - width) // 2, area.height() - height - _MARGIN, width, height)
