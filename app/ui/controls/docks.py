"""Panels that the user can move to another side, or float."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from . import keyboard, plain
from .layout import padded, row

_Area, _Feature = Qt.DockWidgetArea, QDockWidget.DockWidgetFeature


class Dock(QDockWidget):
    def __init__(self, title: str, window: QMainWindow) -> None:
        super().__init__(title, window)
        self.setObjectName(title)
        self.setFeatures(_Feature.DockWidgetMovable | _Feature.DockWidgetFloatable)
        # Afloat it has the window's shortcuts, but its keys no longer pass through the window.
        keyboard.FocusKeys(self)


class SidePanel(Dock):
    def __init__(self, title: str, content: QWidget, area: Qt.DockWidgetArea, window: QMainWindow) -> None:
        super().__init__(title, window)
        bar = heading(title)
        bar.setToolTip("Drag or double-click to float this panel")
        self.setTitleBarWidget(bar)
        self.setAllowedAreas(_Area.LeftDockWidgetArea | _Area.RightDockWidgetArea)
        self.setWidget(content)
        content.setMinimumWidth(270)
        window.addDockWidget(area, self)


def heading(text: str) -> QWidget:
    return padded(QWidget(), row(plain.Label(text.upper(), "heading")), 10, 8)


def dock_all(window: QMainWindow) -> None:
    for dock in window.findChildren(Dock):
        dock.setFloating(False)
