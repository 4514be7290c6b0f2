"""Files dropped on the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget


def each(take: Callable[[Path], object]) -> Callable[[list[Path]], object]:
    """For what takes files one at a time."""
    return lambda paths: list(map(take, paths))


class DropTarget(QObject):
    """Hands `take` the local files dropped on a widget, or on a child that takes no drops itself."""

    def __init__(self, widget: QWidget, take: Callable[[list[Path]], object]) -> None:
        super().__init__(widget)
        self._take = take
        widget.setAcceptDrops(True)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):  # entering and moving are kinds of it
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the sender delete the file
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self._take(paths)
        return bool(paths)
