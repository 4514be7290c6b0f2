"""Qt's own widgets, adjusted for a dense panel. Each `edited` is the user's doing, never the program's."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar
from weakref import WeakSet

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QColorDialog,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QTableView,
    QToolButton,
    QTreeWidget,
    QWidget,
)
from shiboken6 import isValid

from . import plain, theme


class Slider(QSlider):
    """Jumps to a click, and leaves the wheel to the panel unless it has the focus."""

    held = Signal(bool)  # brackets all the values of one drag
    _HANDLE = 12  # as in the style sheet
    _held: ClassVar[WeakSet["Slider"]] = WeakSet()

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._grip = 0

    @classmethod
    def dragged(cls) -> "Slider | None":
        """The one that the mouse holds, in any window."""
        return next(filter(isValid, cls._held), None) if cls._held else None

    def show_position(self, position: int, last: int) -> None:
        with QSignalBlocker(self):
            self.setRange(0, last)
            self.setSingleStep(max(1, last // 200))
            self.setPageStep(max(1, last // 10))
            self.setValue(position)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            event.ignore()
            return
        self.held.emit(True)
        self.setSliderDown(True)
        self._held.add(self)
        handle = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), self.width() - self._HANDLE)
        self._grip = round(event.position().x()) - handle
        if not 0 <= self._grip <= self._HANDLE:
            self._grip = self._HANDLE // 2
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            x = round(event.position().x()) - self._grip
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, self.width() - self._HANDLE))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._let_go()

    def hideEvent(self, event: QHideEvent) -> None:
        self._let_go()  # its card may go in the middle of a drag
        super().hideEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def _let_go(self) -> None:
        if self.isSliderDown():
            self.setSliderDown(False)
            self._held.discard(self)
            self.held.emit(False)


class Field(QLineEdit):
    """A line of text. Enter or leaving it commits, and Escape takes the typing back."""

    edited = Signal(object)  # the text

    def __init__(self, name: str, placeholder: str = "", role: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self.setProperty("role", role)
        self._shown = ""
        self.editingFinished.connect(self._commit)

    def show_value(self, text: str) -> None:
        """Does not disturb typing."""
        self._shown = text
        if not self.isModified() and text != self.text():
            self._restore()

    def event(self, event: QEvent) -> bool:
        """With no typing to take back, undo and redo are the recipe's."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            history = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
            if not self.isModified() and any(map(event.matches, history)):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._restore()
            self.clearFocus()
        else:
            super().keyPressEvent(event)

    def _restore(self) -> None:
        self.setText(self._shown)
        self.setCursorPosition(0)

    def _commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit(self.text().strip())


class Choice(QComboBox):
    edited = Signal(object)

    def __init__(self, name: str, options: Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMaxVisibleItems(24)
        self._options: list[tuple[str, Any]] = []
        self.offer(options)
        self.activated.connect(self._chosen)

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1]

    def offer(self, options: Iterable[tuple[str, Any]]) -> None:
        """Each option is its text and its value."""
        if (options := list(options)) != self._options:
            self._options = options
            self.clear()
            self.addItems([text for text, _ in options])

    def show_value(self, value: Any) -> None:
        values = [one for _, one in self._options]
        self.setCurrentIndex(values.index(value) if value in values else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _chosen(self) -> None:
        self.edited.emit(self.value)


class Swatch(QPushButton):
    """A colour as #rrggbb. A click opens the colour dialog."""

    edited = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(40, 20)
        self._colour = ""
        self.clicked.connect(self.choose)

    def show_value(self, colour: str) -> None:
        if colour != self._colour:
            self._colour = colour
            self.setStyleSheet(f"Swatch {{ background: {colour}; }}")

    def choose(self) -> None:
        chosen = QColorDialog.getColor(QColor(self._colour), self.window(), self.accessibleName())
        if chosen.isValid():
            self.edited.emit(chosen.name())


def table(columns: int) -> QTreeWidget:
    """Rows of text with no headings, whose last column takes the room that is left."""
    widget = QTreeWidget(columnCount=columns)
    widget.setHeaderHidden(True)
    widget.setRootIsDecorated(False)
    widget.setUniformRowHeights(True)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return widget


def switch(text: str = "", tip: str = "") -> QCheckBox:
    box = QCheckBox(text)
    box.setMinimumHeight(22)
    box.setAccessibleName(text or tip)
    box.setToolTip(plain.tooltip(tip))
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return box


def icon_button(icon: str, tip: str, clicked: Callable[..., object], checkable: bool = False) -> QToolButton:
    """`clicked` is given the new state where the button is checkable."""
    button = QToolButton()
    button.setIcon(theme.icon(icon))
    button.setIconSize(QSize(14, 14))
    button.setFixedSize(22, 22)
    button.setAccessibleName(tip)
    button.setToolTip(plain.tooltip(tip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setCheckable(checkable)
    button.clicked.connect(lambda checked=False: clicked(button.isChecked()) if checkable else clicked())
    return button


def pop_up(popup: QWidget, below: QWidget) -> None:
    """Shows it under a widget, as far as the screen allows."""
    corner, screen = below.mapToGlobal(below.rect().bottomLeft()), below.screen().availableGeometry()
    x, y = min(corner.x(), screen.right() - popup.width()), min(corner.y(), screen.bottom() - popup.height())
    popup.move(x, y + 2)
    popup.show()


def style_for_figures(view: QTableView, name: str) -> None:
    """Dense rows of numbers, which Tab passes over."""
    view.setObjectName("figures")
    view.setAccessibleName(name)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setMinimumSectionSize(1)
