"""Keeps half of the window's height for the picture while a measurement is open."""

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow

from ..canvas.widget import Canvas

LEAST, _USUAL = 120, 210  # heights of the dock


class Room(QObject):
    """It acts when the height that the two share changes, so their separator stays where it is dragged."""

    def __init__(self, dock: QDockWidget, canvas: Canvas, window: QMainWindow) -> None:
        super().__init__(dock)
        self._dock, self._canvas, self._window = dock, canvas, window
        self._shared: int | None = None  # when it last acted
        self._wanted, self._given = _USUAL, _USUAL
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._fit)
        canvas.view_changed.connect(self._soon.start)
        dock.visibilityChanged.connect(self._fit)
        window.resizeDocks([dock], [_USUAL], Qt.Orientation.Vertical)

    def _fit(self) -> None:
        dock, window = self._dock, self._window
        below = (one for one in window.findChildren(QDockWidget) if one.isVisible() and not one.isFloating())
        if (
            not dock.isVisible() or sum(one.y() == dock.y() for one in below) > 1
        ):  # the editor has its own rule
            self._shared = None
            return
        if layout := window.layout():
            layout.activate()
        shared = self._canvas.height() + dock.height()
        if shared != self._shared:
            self._shared = shared
            window.resizeDocks(
                [dock],
                [max(LEAST, min(self._wanted, shared - (window.height() + 1) // 2))],
                Qt.Orientation.Vertical,
            )
            if layout:
                layout.activate()
        elif dock.height() != self._given:
            self._wanted = dock.height()
        self._given = dock.height()
