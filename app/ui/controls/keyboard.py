"""Working the panels by keyboard."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDockWidget,
    QLineEdit,
    QSlider,
    QWidget,
)

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home, Qt.Key.Key_End)
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_PAGES = (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class FocusKeys(QObject):
    """Takes a key that works the focused control away from a window's shortcuts. After Enter, a text field
    hands the keyboard to the `picture`, or in a floating panel just gives it up.

    It is a filter because a window must not override `event` in Python. It would hold the GIL for as long as
    Qt draws and presents, and the engine could not compute the next frame meanwhile.
    """

    def __init__(self, window: QWidget, picture: QWidget | None = None) -> None:
        super().__init__(window)
        self._picture = picture
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride
        if asked and isinstance(watched, QWidget) and _is_for(watched.focusWidget(), event):
            event.accept()
            return True
        entered = (
            isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _ENTER
        )
        focus = (
            watched.focusWidget() if entered and isinstance(watched, QWidget) and watched.isWindow() else None
        )
        if isinstance(focus, QLineEdit | QAbstractSpinBox):
            self._picture.setFocus() if self._picture else focus.clearFocus()
        return False


def _is_for(focus: QWidget | None, event: QEvent) -> bool:
    if not isinstance(event, QKeyEvent) or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
        return False
    if event.key() == Qt.Key.Key_Space:
        return isinstance(focus, QAbstractButton | QComboBox)
    return event.key() in (*_ARROWS, *_PAGES) and isinstance(focus, QSlider | QComboBox | QAbstractItemView)


def focus_next_panel(window: QWidget, picture: QWidget) -> None:
    """Each panel that is on show, from left to right, and then the picture."""
    docks = sorted((dock for dock in window.findChildren(QDockWidget) if dock.isVisible()), key=QWidget.x)
    focus = QApplication.focusWidget()
    after = next((index + 1 for index, dock in enumerate(docks) if focus and dock.isAncestorOf(focus)), 0)
    stops = (
        widget
        for dock in docks[after:]
        for widget in dock.findChildren(QWidget)
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.isVisible() and widget.isEnabled()
    )
    stop = next(stops, picture)
    stop.activateWindow()  # its panel may be afloat
    stop.setFocus(Qt.FocusReason.TabFocusReason)
