"""Find and replace, in a bar under the text."""

import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from ..controls import plain
from ..controls.basic import icon_button
from ..controls.layout import padded, row
from .editor import Editor
from .highlighter import qt_length

_MOST_MARKED = 2000


class FindBar(QWidget):
    """What is typed is plain text, and no pattern."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.sought, self.replacement = _field("Find"), _field("Replace with")
        self.count = plain.Label(role="small")
        self.case = _button("Aa", "Match case", self._refresh, checkable=True)
        self.words = _button("Word", "Only whole words", self._refresh, checkable=True)
        self.one = _button("Replace", "Replace this one, and go to the next  Return", self.replace)
        self.every = _button("All", "Replace all, as one step to undo", self.replace_all)
        moves = (
            icon_button("up", "Previous  Shift+F3", self.previous),
            icon_button("down", "Next  F3", self.next),
        )
        parts = (
            self.sought,
            self.case,
            self.words,
            *moves,
            self.count,
            self.replacement,
            self.one,
            self.every,
        )
        padded(self, row(*parts, None, icon_button("close", "Close  Esc", self.end), spacing=4), 4, 2)
        self.hide()
        self.sought.textEdited.connect(lambda: self._move(0))
        editor.textChanged.connect(self._refresh)
        editor.selectionChanged.connect(self._show_count)
        self._spans: list[tuple[int, int]] = []  # in the editor's positions
        editor.keys |= {
            "Ctrl+F": self.begin,
            "Ctrl+H": lambda: self.begin(replacing=True),
            "Ctrl+R": lambda: self.begin(replacing=True),  # macOS keeps Cmd+H for itself
            "F3": self.next,
            "Shift+F3": self.previous,
            "Esc": self.end,
        }

    def begin(self, *, replacing: bool = False) -> None:
        selected = self._editor.textCursor().selectedText()
        if selected and "\u2029" not in selected:
            self.sought.setText(selected)
        for part in (self.replacement, self.one, self.every):
            part.setVisible(replacing)
        self.show()
        self.sought.setFocus()
        self.sought.selectAll()
        self._refresh()

    def end(self) -> None:
        self.hide()
        self._refresh()
        self._editor.setFocus()

    def next(self) -> None:
        self._move(1)

    def previous(self) -> None:
        self._move(-1)

    def replace(self) -> None:
        """Where no match is selected, it only goes to one."""
        if self._selection() in self._spans:
            self._editor.insertPlainText(self.replacement.text())
        self.next()

    def replace_all(self) -> None:
        cursor, spans = self._editor.textCursor(), self._spans
        cursor.beginEditBlock()
        for span in reversed(spans):
            self._selecting(span).insertText(self.replacement.text())
        cursor.endEditBlock()
        self.count.setText(f"{len(spans):,} replaced")

    def event(self, event: QEvent) -> bool:
        """In its fields, the editor's keys still come before the window's."""
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self._editor.bound(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self._editor.bound(event):
            action()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replacement.hasFocus():
            self.replace()
        else:
            self._move(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _move(self, way: int) -> None:
        """To the next match, to the one before, or with 0 to the first from the selection's start on."""
        if not self.sought.text() and way:
            self.begin()
            return
        self.show()
        self._refresh()
        start, end = self._selection()
        if way < 0:
            found = [span for span in self._spans if span[0] < start][-1:] or self._spans[-1:]
        else:
            found = [span for span in self._spans if span[0] >= (end if way else start)] or self._spans
        if found:
            self._editor.setTextCursor(self._selecting(found[0]))

    def _refresh(self) -> None:
        sought = "" if self.isHidden() else self.sought.text()
        if sought or self._spans:
            self._spans = self._matches(sought) if sought else []
            self._editor.highlight([*map(self._selecting, self._spans[:_MOST_MARKED])])
        self._show_count()

    def _matches(self, sought: str) -> list[tuple[int, int]]:
        pattern = rf"(?<!\w){re.escape(sought)}(?!\w)" if self.words.isChecked() else re.escape(sought)
        text, spans, done, position = self._editor.text(), [], 0, 0
        for match in re.finditer(pattern, text, 0 if self.case.isChecked() else re.IGNORECASE):
            start = position + qt_length(text[done : match.start()])
            done, position = match.end(), start + qt_length(match[0])
            spans.append((start, position))
        return spans

    def _show_count(self) -> None:
        if not self.isHidden():
            spans, selection = self._spans, self._selection()
            place = f"{spans.index(selection) + 1:,} of " if selection in spans else ""
            self.count.setText(f"{place}{len(spans):,}" if spans else "No match" * bool(self.sought.text()))

    def _selection(self) -> tuple[int, int]:
        cursor = self._editor.textCursor()
        return cursor.selectionStart(), cursor.selectionEnd()

    def _selecting(self, span: tuple[int, int]) -> QTextCursor:
        cursor = QTextCursor(self._editor.document())
        cursor.setPosition(span[0])
        cursor.setPosition(span[1], QTextCursor.MoveMode.KeepAnchor)
        return cursor


def _field(name: str) -> QLineEdit:
    field = QLineEdit(placeholderText=name)
    field.setAccessibleName(name)
    field.setMinimumWidth(50)
    return field


def _button(text: str, tip: str, clicked: Callable[[], object], *, checkable: bool = False) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: clicked())
    return button
