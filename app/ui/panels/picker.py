"""A list that is searched by typing: of stages, or of all that the window can do."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QTreeWidgetItem, QWidget

from floatscope.gl import Step

from ...recipe import format_spec, user_stages
from ...recipe.search import Hit
from ..controls import plain, theme
from ..controls.basic import pop_up, table
from ..controls.layout import column, padded

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Entry(NamedTuple):
    name: str
    group: str
    summary: str
    run: Callable[[], object] | None  # None while it cannot be done
    tooltip: str = ""

    @classmethod
    def of_stage(cls, hit: Hit, add: Callable[[Step], None]) -> "Entry":
        step, stage = hit.step, hit.step.stage
        tooltip = format_spec(step) if step.values else stage.description
        return cls(stage.name, user_stages.group(stage), hit.summary, partial(add, step), tooltip)


class Picker(QFrame):
    def __init__(self, parent: QWidget, prompt: str, widths: tuple[int, int]) -> None:
        """`widths` are those of the names and the groups."""
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("picker")
        self.resize(420 + sum(widths), 400)
        self._find: Callable[[str], Sequence[Entry]] = lambda _: ()
        self._matches: Sequence[Entry] = ()
        self.search = QLineEdit(placeholderText=prompt)
        self.list = table(3)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for index, width in enumerate(widths):
            self.list.setColumnWidth(index, width)
        self._nothing = plain.Label("Nothing matches.", "muted")
        self.failures = plain.Paragraph("error")
        padded(self, column(self.search, self._nothing, self.list, self.failures), 8, 8)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._choose)
        self.search.installEventFilter(self)
        self.list.itemClicked.connect(self._choose)

    def pop_up(self, below: QWidget, find: Callable[[str], Sequence[Entry]], failures: Sequence[str]) -> None:
        """`find` gives the entries for a text, best first."""
        self.search.clear()
        self._find = find
        self.failures.say("\n".join(failures))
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
        self._matches = self._find(text)
        self.list.clear()
        for entry in self._matches:
            item = QTreeWidgetItem(self.list, [*entry[:3]])
            item.setForeground(1, theme.colour("accent" if entry.run else "muted"))
            for index in (2,) if entry.run else (0, 2):
                item.setForeground(index, theme.colour("muted"))
            item.setToolTip(2, plain.tooltip(entry.tooltip))
        self._nothing.setVisible(not self._matches)
        if first := self.list.topLevelItem(0):
            self.list.setCurrentItem(first)

    def _choose(self) -> None:
        if self._matches and (run := self._matches[self.list.currentIndex().row()].run):
            self.hide()
            run()
