"""A text editor for GLSL, with line numbers and marks for errors."""

import re
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFontDatabase,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from ..controls import plain, theme
from .highlighter import Highlighter

_INDENT = "    "
_Move, _KEEP = QTextCursor.MoveOperation, QTextCursor.MoveMode.KeepAnchor


class Editor(QPlainTextEdit):
    """`keys` are run, by their text such as "Ctrl+S", ahead of the window's own shortcuts."""

    typed = Signal(str)  # the text of a key, once that has taken effect
    resized = Signal()

    def __init__(self, text: str) -> None:
        super().__init__()
        self.keys: dict[str, Callable[[], object]] = {"Ctrl+Y": self.redo, "Ctrl+/": self._toggle_comments}
        self._marks: list[tuple[QTextCursor, str]] = []  # cursors, so that they move with their lines
        self._found: list[QTextCursor] = []
        self._gutter = _Gutter(self)
        self._flash_time = QGuiApplication.styleHints().cursorFlashTime()
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.setStyleSheet(f'QPlainTextEdit {{ font-family: "{family}"; font-size: 13px; }}')
        self.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.ensurePolished()
        self.setAccessibleName("GLSL")
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(_INDENT))
        self.setAcceptDrops(False)  # a dropped file goes to the window
        self.highlighter = Highlighter(self.document())
        self.setPlainText(text)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        self._place_gutter()

    def text(self) -> str:
        """Unlike toPlainText, it leaves no-break spaces as they are."""
        return self.document().toRawText().replace("\u2029", "\n")

    def replace_text(self, text: str) -> None:
        """As one step that can be undone. The view stays where it is."""
        cursor, scrolled = self.textCursor(), self.verticalScrollBar().value()
        position = cursor.position()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        cursor.setPosition(min(position, cursor.position()))
        self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled)

    @property
    def marks(self) -> dict[int, str]:
        """Messages by line number."""
        return {cursor.blockNumber() + 1: message for cursor, message in self._marks}

    def mark(self, marks: Mapping[int, str]) -> None:
        self._marks = [(self._cursor_at(number), message) for number, message in marks.items()]
        self.highlight(self._found)

    def highlight(self, found: list[QTextCursor]) -> None:
        """The selections of these cursors, beside the marked lines."""
        self._found, selections = found, []
        for cursor, _ in self._marks:
            selection = QTextEdit.ExtraSelection()
            selection.cursor = cursor
            selection.format.setBackground(theme.colour("error", 50))
            selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selections.append(selection)
        for cursor in found:
            selection = QTextEdit.ExtraSelection()
            selection.cursor = cursor
            selection.format.setBackground(theme.colour("warning", 70))
            selections.append(selection)
        self.setExtraSelections(selections)
        self._gutter.update()

    def go_to(self, number: int) -> None:
        self.setTextCursor(self._cursor_at(number))
        self.centerCursor()
        self.setFocus()

    def bound(self, event: QKeyEvent) -> Callable[[], object] | None:
        """Which of `keys` this is. Windows sends AltGr as Ctrl+Alt, which is none of them."""
        key, held = event.key(), held_keys(event)
        if key < 128 and not chr(key).isalpha():  # some keyboards need Shift for "/"
            held &= ~Qt.KeyboardModifier.ShiftModifier.value
        key = Qt.Key.Key_Return if key == Qt.Key.Key_Enter else key
        return self.keys.get(QKeySequence(key | held).toString())

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self.bound(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            message = self.marks.get(self.cursorForPosition(event.pos()).blockNumber() + 1, "")
            QToolTip.showText(event.globalPos(), plain.tooltip(message), self)
            return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor, key = self.textCursor(), event.key()
        before = cursor.block().text()[: cursor.positionInBlock()]
        if action := self.bound(event):
            action()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            indent = before[: len(before) - len(before.lstrip())]
            self.insertPlainText("\n" + indent + _INDENT * before.rstrip().endswith("{"))
        elif key == Qt.Key.Key_Backtab:
            self._change_lines(lambda line: re.sub(r"^(?: {1,4}|\t)", "", line))
        elif key == Qt.Key.Key_Tab and cursor.hasSelection():
            self._change_lines(lambda line: _INDENT + line if line else line)
        elif key == Qt.Key.Key_Tab:
            self.insertPlainText(_INDENT[len(before) % len(_INDENT) :])
        elif (
            event.text() == "}"
            and before.isspace()
            and before.endswith(_INDENT)
            and not cursor.hasSelection()
        ):
            cursor.movePosition(_Move.Left, _KEEP, len(_INDENT))
            cursor.insertText("}")
        else:
            super().keyPressEvent(event)
            if event.text():
                self.typed.emit(event.text())

    def focusInEvent(self, event: QFocusEvent) -> None:
        """The cursor does not blink: each blink would redraw an idle window. Qt has only the one setting."""
        hints = QGuiApplication.styleHints()
        self._flash_time = hints.cursorFlashTime() or self._flash_time
        hints.setCursorFlashTime(0)
        super().focusInEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        QGuiApplication.styleHints().setCursorFlashTime(self._flash_time)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A bar that opens below takes its room from the text. A cursor that was in view stays so."""
        was_in_view = 0 <= self.cursorRect().top() < event.oldSize().height()
        super().resizeEvent(event)
        if was_in_view and self.cursorRect().bottom() >= self.viewport().height():
            self.ensureCursorVisible()
        self._place_gutter()
        self.resized.emit()

    def paint_numbers(self, painter: QPainter, area: QRect) -> None:
        painter.setFont(self.font())
        painter.fillRect(area, theme.colour("well"))
        block, marks = self.firstVisibleBlock(), self.marks
        while block.isValid():
            box = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if box.top() > area.bottom():
                break
            number = block.blockNumber() + 1
            painter.setPen(theme.colour("error" if number in marks else "faint"))
            box = QRect(0, box.top(), self._gutter.width() - 8, box.height())
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(number))
            block = block.next()

    def _cursor_at(self, number: int) -> QTextCursor:
        return QTextCursor(self.document().findBlockByNumber(max(0, min(number, self.blockCount()) - 1)))

    def _selected_lines(self) -> QTextCursor:
        cursor = self.textCursor()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        cursor.setPosition(start)
        cursor.movePosition(_Move.StartOfBlock)
        cursor.setPosition(max(start, end - 1), _KEEP)
        cursor.movePosition(_Move.EndOfBlock, _KEEP)
        return cursor

    def _change_lines(self, change: Callable[[str], str]) -> None:
        selecting, cursor = self.textCursor().hasSelection(), self._selected_lines()
        start = cursor.selectionStart()
        cursor.insertText("\n".join(map(change, cursor.selectedText().split("\u2029"))))
        if selecting:
            cursor.setPosition(start, _KEEP)
        self.setTextCursor(cursor)

    def _toggle_comments(self) -> None:
        lines = self._selected_lines().selectedText().split("\u2029")
        if all(line.lstrip().startswith("//") for line in lines if line.strip()):
            self._change_lines(lambda line: re.sub(r"// ?", "", line, count=1))
        else:
            self._change_lines(lambda line: re.sub(r"^\s*(?=\S)", r"\g<0>// ", line))

    def _place_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance("9" * max(3, len(str(self.blockCount())))) + 12
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.height())


class _Gutter(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self.parentWidget()
        assert isinstance(editor, Editor)
        with QPainter(self) as painter:
            editor.paint_numbers(painter, event.rect())


def held_keys(event: QKeyEvent) -> int:
    """As an integer: on Windows, the complement of one of PySide's modifier flags lacks others too."""
    return event.modifiers().value & ~Qt.KeyboardModifier.KeypadModifier.value
