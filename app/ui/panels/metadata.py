"""A file's metadata: a list that can be searched, and the whole of the value that is picked in it."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from ..controls import plain, theme
from ..controls.basic import icon_button
from ..controls.layout import column, padded, row

Entry = tuple[str, str]  # a name and its value
_Index = QModelIndex | QPersistentModelIndex

_FEW = 10  # entries, which need no search
# Characters. Qt takes seconds to lay out a megabyte, so only a copy has all of such a value.
_IN_A_CELL, _IN_A_TIP, _IN_THE_BOX = 200, 1000, 50_000


class MetadataPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._folded: list[str] = []  # of each entry, from the first search on
        self.search = _Search(placeholderText="Search metadata", clearButtonEnabled=True)
        self.search.setAccessibleName("search the metadata")
        self.search.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.search.textChanged.connect(self._filter)
        self.count = plain.Label(role="muted")
        self.table = _Table()
        self.table.selectionModel().selectionChanged.connect(self._show_picked)
        self.name = plain.ElidedLabel(role="muted", cut=Qt.TextElideMode.ElideLeft)
        self.value = QPlainTextEdit(readOnly=True)
        self.value.setAccessibleName("the whole value")
        self.value.setStyleSheet("font-size: 11px;")
        self.value.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.copy_button = icon_button("copy", "Copy the whole value", self.table.copy)
        close = icon_button("close", "Close", self.table.clearSelection)
        heading = row(self.name, self.copy_button, close, spacing=2, grow=self.name)
        self._box = padded(QWidget(), column(heading, self.value, spacing=0), 0, 0)
        self._box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        searching = row(self.search, self.count, grow=self.search)
        padded(self, column(searching, self.table, self._box, spacing=4, grow=self.table), 0, 0)
        self.show_entries([])

    def show_entries(self, entries: Iterable[Entry]) -> None:
        """The search stays, and so does the picked name, so that files can be compared by flipping."""
        if (given := list(entries)) == self._entries and given:
            return
        self._entries, self._folded = given, []
        self.search.setVisible(len(given) > _FEW or bool(self.search.text()))
        self._filter()

    def _filter(self) -> None:
        """Every word must occur, in the name or the value, in any case."""
        found, picked = self._entries, [name for name, _ in self.table.picked()]
        if words := self.search.text().casefold().split():
            self._folded = self._folded or [f"{name}\n{value}".casefold() for name, value in found]
            rows: Sequence[int] = range(len(found))
            for word in words:
                rows = [index for index in rows if word in self._folded[index]]
            found = [found[index] for index in rows]
        self.count.setText(f"{len(found):,} of {len(self._entries):,}")
        self.count.setVisible(bool(words))
        self.table.entries.show(found)
        if len(picked) == 1 and picked[0] in (names := [name for name, _ in found]):
            self.table.selectRow(names.index(picked[0]))
        self._show_picked()

    def _show_picked(self) -> None:
        picked = self.table.picked()
        self._box.setVisible(len(picked) == 1)
        if len(picked) == 1:
            name, value = picked[0]
            self.name.setText(_line(name))
            self.name.setToolTip(plain.tooltip(name[:_IN_A_TIP]))
            rest = len(value) - _IN_THE_BOX
            self.value.setPlainText(
                value[:_IN_THE_BOX] + f"\n… and {rest:,} more characters, which a copy has" * (rest > 0)
            )
            lines = 2 if len(value) < 60 and "\n" not in value else 6
            self.value.setFixedHeight(lines * self.value.fontMetrics().lineSpacing() + 16)


class _Search(QLineEdit):
    def event(self, event: QEvent) -> bool:
        escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if escape and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        if escape and event.type() == QEvent.Type.KeyPress:
            self.clear()
            self.clearFocus()
            return True
        return super().event(event)


class _Entries(QAbstractTableModel):
    """Only the rows in sight are ever turned into text."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: Sequence[Entry] = ()

    def show(self, rows: Sequence[Entry]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return 2

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        text = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return _line(text)
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain.tooltip(text[:_IN_A_TIP] + "…" * (len(text) > _IN_A_TIP))
        return (
            theme.colour("muted") if role == Qt.ItemDataRole.ForegroundRole and not index.column() else None
        )


class _NameCell(QStyledItemDelegate):
    """Of a name that is a path, the end says the most."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: _Index) -> None:
        super().initStyleOption(option, index)
        if "/" in option.text:
            option.textElideMode = Qt.TextElideMode.ElideLeft


class _Table(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.entries = _Entries(self)
        self.setModel(self.entries)
        self.setObjectName("metadata")
        self.setAccessibleName("metadata")
        self.setStyleSheet("#metadata { border: none; background: transparent; font-size: 11px; }")
        self.setItemDelegateForColumn(0, _NameCell(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(64)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        rows = self.verticalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 2)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer)

    def picked(self) -> list[Entry]:
        spans = sorted((span.top(), span.bottom()) for span in self.selectionModel().selection().toList())
        return [entry for top, bottom in spans for entry in self.entries.rows[top : bottom + 1]]

    def copy(self) -> None:
        """One value alone, or several with their names."""
        if picked := self.picked():
            _copy(picked[0][1] if len(picked) == 1 else _listed(picked))

    def event(self, event: QEvent) -> bool:
        """While a row is picked, Copy is not the window's, which copies the picture."""
        copying = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)
        if copying and self.selectionModel().hasSelection():
            if event.type() == QEvent.Type.KeyPress:
                self.copy()
            event.accept()
            return True
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.setColumnWidth(0, self.viewport().width() // 2)

    def _offer(self, point: QPoint) -> None:
        menu, picked = QMenu(self), self.picked()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if len(picked) == 1:
            menu.addAction("Copy &Value", self.copy)
        if picked:
            menu.addAction("Copy with &Names", lambda: _copy(_listed(picked)))
        menu.addAction("Copy &All That Is Listed", lambda: _copy(_listed(self.entries.rows)))
        menu.popup(self.viewport().mapToGlobal(point))


def _line(text: str) -> str:
    return " ".join(text[: 5 * _IN_A_CELL].split())[:_IN_A_CELL]


def _listed(entries: Iterable[Entry]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in entries)


def _copy(text: str) -> None:
    QGuiApplication.clipboard().setText(text)
