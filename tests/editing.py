"""Works the shader editor by its keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest


def keys(editor, *sequences):
    for sequence in sequences:
        QTest.keySequence(editor, QKeySequence(sequence))


def write(editor, text):
    for number, line in enumerate(text.split("\n")):
        if number:
            QTest.keyClick(editor, Qt.Key.Key_Return)
        QTest.keyClicks(editor, line)


def retype(user, text):
    editor = user.window.workbench.sheet.editor
    keys(editor, "Ctrl+A", "Backspace")
    write(editor, text)


def messages(window):
    shown = window.workbench.sheet.messages
    return "\n".join(shown.item(row).text() for row in range(shown.count()))
