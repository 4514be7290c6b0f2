"""Limits how often a widget is refreshed: on software GL any repaint recomposes the whole window."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


class Throttle(QTimer):
    """Runs `action` at once, and then at most once an interval. The last request is never lost."""

    def __init__(self, action: Callable[[], None], milliseconds: int, parent: QObject) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self._action = action
        self._pending = False
        self.timeout.connect(self.flush)

    def request(self) -> None:
        self._pending = True
        if not self.isActive():
            self.flush()

    def defer(self) -> None:
        """Like `request`, but never at once: for a state that is about to be completed."""
        self._pending = True
        if not self.isActive():
            self.start()

    def flush(self) -> None:
        if self._pending:
            self._pending = False
            self.start()
            self._action()
