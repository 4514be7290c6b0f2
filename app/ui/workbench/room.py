"""Shares the window between the editor and the picture."""

import math

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from ..canvas.widget import Canvas
from ..controls.docks import SidePanel

_SHARE = 1 / 3  # of the window's area, which the picture keeps
_USEFUL, _LEAST = 230, 130  # heights of the editor
_GAP = 4  # a separator, and a pixel to spare
_Area = Qt.DockWidgetArea


class Room(QObject):
    """Where both cannot have enough between the side panels, those share one side while the editor is open.

    It acts when the editor opens and when the window changes size, so a separator stays where it is dragged.
    """

    def __init__(self, editor: QDockWidget, bar: QWidget, window: QMainWindow) -> None:
        """`bar` may come to stand above the picture."""
        super().__init__(editor)
        self._editor, self._bar, self._window = editor, bar, window
        self._folded: tuple[Qt.DockWidgetArea, int] | None = None  # where the second panel was, and its width
        self._sized = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.fit)
        editor.visibilityChanged.connect(lambda _: self._soon.start())
        editor.topLevelChanged.connect(lambda _: self._soon.start())
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Close) and self._sized:
            if event.type() == QEvent.Type.Close:  # the next window starts without the editor
                self._fold(False)
            self._soon.start()
        return False

    def fit(self) -> None:
        window, editor, canvas = self._window, self._editor, self._window.findChild(Canvas)
        below = window.dockWidgetArea(editor) == _Area.BottomDockWidgetArea and not editor.isFloating()
        if not (canvas and below and editor.isVisible()):
            self._fold(False)
            return
        self._lay_out()
        shared = canvas.height() + editor.height() - self._bar.sizeHint().height() * self._bar.isHidden()

        def left(width: int) -> int:
            """For the editor, beside a picture of this width."""
            return shared - _GAP - math.ceil(_SHARE * window.width() * window.height() / max(1, width))

        self._fold(left(canvas.width() - (self._folded[1] + _GAP if self._folded else 0)) < _USEFUL)
        wanted = editor.height() if self._sized else window.height() * 2 // 5
        self._sized = True
        window.resizeDocks(
            [editor], [max(_LEAST, min(wanted, left(canvas.width())))], Qt.Orientation.Vertical
        )
        self._lay_out()

    def _fold(self, wanted: bool) -> None:
        if wanted == bool(self._folded):
            return
        window = self._window
        first, second = (window.findChild(SidePanel, name) for name in ("Stages", "Display"))
        assert first
        assert second
        area, width = window.dockWidgetArea(second), first.width()
        docked = not any(panel.isFloating() or panel.isHidden() for panel in (first, second))
        if self._folded:
            (area, own), self._folded = self._folded, None
            if window.dockWidgetArea(first) == window.dockWidgetArea(second) and not second.isFloating():
                window.addDockWidget(area, second)
                window.resizeDocks([first, second], [width, own], Qt.Orientation.Horizontal)
        elif docked and area != window.dockWidgetArea(first):
            self._folded = area, second.width()
            window.addDockWidget(window.dockWidgetArea(first), second)
            window.resizeDocks([first, second], [window.height() // 2] * 2, Qt.Orientation.Vertical)
            window.resizeDocks([first], [width], Qt.Orientation.Horizontal)
        self._lay_out()

    def _lay_out(self) -> None:
        for widget in (self._window, self._window.centralWidget()):
            if layout := widget and widget.layout():
                layout.invalidate()
                layout.activate()
