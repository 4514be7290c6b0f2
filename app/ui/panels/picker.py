"""The searchable list from which a stage is added."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QTreeWidgetItem, QWidget

from floatscope.gl import Stage

from ...recipe import format_spec, user_stages
from ...recipe.search import Hit, guesses, search
from ..controls import plain, theme
from ..controls.basic import pop_up, table
from ..controls.layout import column, padded

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class StagePicker(QFrame):
    chosen = Signal(object)  # a Step

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("picker")
        self.resize(640, 400)
        self._stages: list[Stage] = []
        self._matches: list[Hit] = []
        self.search = QLineEdit(
            placeholderText="Search by name, group or purpose, such as denoise or flat field"
        )
        self.list = table(3)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setColumnWidth(0, 130)
        self.list.setColumnWidth(1, 90)
        self._nothing = plain.Label("No stage matches.", "muted")
        self.failures = plain.Paragraph("error")
        padded(self, column(self.search, self._nothing, self.list, self.failures), 8, 8)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose)
        self.search.installEventFilter(self)
        self.list.itemClicked.connect(self._choose)

    def pop_up(self, below: QWidget) -> None:
        listed = user_stages.listed()
        self._stages = listed.stages
        self.failures.say("\n".join(listed.failures))
        self.search.clear()
        self._filter("")
        pop_up(self, below)
        self.search.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _LIST_KEYS
        ):
            QApplication.sendEvent(self.list, event)
            return True
        return False

    def _filter(self, text: str) -> None:
        self._matches = search(text, self._stages) or guesses(text, self._stages)
        self.list.clear()
        for step, summary in self._matches:
            item = QTreeWidgetItem(self.list, [step.stage.name, user_stages.group(step.stage), summary])
            item.setForeground(1, theme.colour("accent"))
            item.setForeground(2, theme.colour("muted"))
            item.setToolTip(2, plain.tooltip(format_spec(step) if step.values else step.stage.description))
        self._nothing.setVisible(not self._matches)
        if first := self.list.topLevelItem(0):
            self.list.setCurrentItem(first)

    def _choose(self) -> None:
        if self._matches:
            self.hide()
            self.chosen.emit(self._matches[self.list.currentIndex().row()].step)
