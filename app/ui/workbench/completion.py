"""Offers names as they are typed, and shows the signature of the call that the cursor is in."""

import html
import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from floatscope.gl import Stage

from ..controls import theme
from . import vocabulary
from .editor import Editor, held_keys
from .vocabulary import Symbol

_LEAST = 2  # letters after which names are offered unasked
_ROWS = 7
_WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*$", re.ASCII)
_Key = Qt.Key


class Completion(QObject):
    """The list and the hint are the editor's children and never take the focus, so typing goes on as it would
    without them. Tab takes a name. Return does so only once the arrows have chosen one."""

    def __init__(self, editor: Editor, stage: Callable[[], Stage | None]) -> None:
        super().__init__(editor)
        self._editor, self._stage = editor, stage
        self._offered: list[Symbol] = []
        self._typed, self._chosen = "", False
        self._hinting = False  # a bracket or a comma was typed, and the cursor is still in a call
        self.list, self.hint = QListWidget(editor), QLabel(editor)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setUniformItemSizes(True)
        self.list.setStyleSheet("QListWidget::item { padding: 1px 4px; }")
        self.hint.setTextFormat(Qt.TextFormat.RichText)  # all that it is given is escaped
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.close()
        self.list.itemClicked.connect(self._take)
        editor.typed.connect(self._follow_typing)
        editor.cursorPositionChanged.connect(self._follow_cursor)
        editor.verticalScrollBar().valueChanged.connect(self._follow_view)
        editor.resized.connect(self._follow_view)
        editor.keys |= {"Ctrl+Space": self.offer, "Meta+Space": self.offer}  # Qt's Meta is macOS's Control
        editor.installEventFilter(self)

    def offer(self, *, asked: bool = True) -> None:
        before = self._before()
        word = _WORD.search(before[-200:])
        self._typed, self._chosen, self._offered = word[0] if word else "", asked, []
        wanted = (asked and (word or not re.search(r"[\w.]$", before))) or len(self._typed) >= _LEAST
        if wanted and not vocabulary.in_comment(before):
            found = vocabulary.completions(self._names(len(before) - len(self._typed) - 1), self._typed)
            self._offered = [] if [one.name for one in found] == [self._typed] else found
        self.list.clear()
        for one in self._offered:
            text = one.name if one.type == "keyword" else f"{one.name}     {one.remark or one}"
            QListWidgetItem(text, self.list)
        if self._offered:
            self.list.setCurrentRow(0)
            self._place_list()
        self.list.setVisible(bool(self._offered))
        self._hinting |= asked
        self._show_hint()

    def close(self) -> None:
        self._hinting = False
        self.list.hide()
        self.hint.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.close()
        return event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self._press(event)

    def _press(self, event: QKeyEvent) -> bool:
        key, listing = event.key(), not self.list.isHidden()
        if held_keys(event):
            return False
        if key == _Key.Key_Escape and (listing or not self.hint.isHidden()):
            self.close()
        elif listing and key in (_Key.Key_Up, _Key.Key_Down):
            self._chosen = True
            self.list.setCurrentRow(
                (self.list.currentRow() + (1 if key == _Key.Key_Down else -1)) % self.list.count()
            )
        elif listing and (key == _Key.Key_Tab or (self._chosen and key in (_Key.Key_Return, _Key.Key_Enter))):
            self._take()
        else:
            return False
        return True

    def _take(self) -> None:
        cursor, name = self._editor.textCursor(), self._offered[self.list.currentRow()].name
        cursor.movePosition(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, len(self._typed))
        cursor.insertText(name)
        self._editor.setTextCursor(cursor)
        self.list.hide()

    def _follow_typing(self, typed: str) -> None:
        self._hinting |= typed in ("(", ",")
        if typed.isalnum() or typed in ("_", "\b"):
            self.offer(asked=False)
        else:
            self._show_hint()

    def _follow_cursor(self) -> None:
        self.list.hide()
        self._show_hint()

    def _follow_view(self) -> None:
        if not self._editor.viewport().rect().contains(self._editor.cursorRect().center()):
            self.close()
        elif not self.list.isHidden():
            self._place_list()
        self._show_hint()

    def _place_list(self) -> None:
        height = self.list.sizeHintForRow(0) * min(_ROWS, len(self._offered)) + 4
        self._place(self.list, min(460, self.list.sizeHintForColumn(0) + 24), height, below=True)

    def _show_hint(self) -> None:
        before = self._before() if self._hinting else ""
        calls = [] if vocabulary.in_comment(before) else list(vocabulary.open_calls(before))
        names = self._names(len(before)) if calls else []
        found = (
            (call, overloads)
            for call in calls
            if (overloads := [one for one in names if one.name == call.name and one.parameters is not None])
        )
        call, overloads = next(found, (None, []))
        self._hinting = bool(calls)
        if call:
            self.hint.setText(_signatures(overloads, call.argument))
            colours = (theme.colour(name).name() for name in ("raised", "line"))
            self.hint.setStyleSheet(
                "background: {}; border: 1px solid {}; padding: 2px 4px;".format(*colours)
            )
            size = self.hint.sizeHint()
            self._place(self.hint, size.width(), size.height(), below=False)
        covered = not self.list.isHidden() and self.list.geometry().intersects(self.hint.geometry())
        self.hint.setVisible(bool(call) and not covered)

    def _place(self, widget: QWidget, width: int, height: int, *, below: bool) -> None:
        """Never on the cursor's line. Where its own side of that lacks room, it takes the larger side."""
        room: QRect = self._editor.viewport().geometry()
        line = self._editor.cursorRect().translated(room.topLeft())
        under, over = room.bottom() - line.bottom() - 1, line.top() - room.top() - 1
        below = (under >= height or under >= over) if below else (over < height and under > over)
        width, height = min(width, room.width()), max(0, min(height, under if below else over))
        left = line.left() - self._editor.fontMetrics().horizontalAdvance(self._typed) * (widget is self.list)
        left = max(room.left(), min(left - 6, room.right() - width))
        widget.setGeometry(left, line.bottom() + 2 if below else line.top() - 1 - height, width, height)

    def _names(self, offset: int) -> list[Symbol]:
        return vocabulary.names_at(self._editor.text(), offset, self._stage())

    def _before(self) -> str:
        cursor = self._editor.textCursor()
        cursor.setPosition(cursor.position())
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText().replace("\u2029", "\n")


def _signatures(overloads: list[Symbol], argument: int) -> str:
    """Those that have the argument which is being typed, with that in bold."""
    fitting = [one for one in overloads if len(one.parameters or ()) > argument] or overloads
    lines = []
    for one in fitting[:3]:
        parameters = [html.escape(parameter) for parameter in one.parameters or ()]
        parameters[argument : argument + 1] = [
            f"<b>{text}</b>" for text in parameters[argument : argument + 1]
        ]
        remark = f"<span style='color:{theme.colour('muted').name()}'>{html.escape(one.remark[:90])}</span>"
        lines.append(f"{html.escape(f'{one.type} {one.name}')}({', '.join(parameters)})&nbsp;&nbsp;{remark}")
    return "<br>".join(lines)
