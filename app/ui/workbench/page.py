"""One script in the editor: it is compiled when the typing pauses, and its errors are marked."""

import re
from pathlib import Path

from PySide6.QtCore import QEvent, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from floatscope.gl import FloatscopeError

from ..controls import plain, theme
from ..controls.layout import column
from .completion import Completion
from .drafts import Draft
from .editor import Editor
from .finding import FindBar
from .script import Script

PAUSE_MS = 350
_DRAFT_MS = 1000  # the most typing that a crash can cost
_LINE = Qt.ItemDataRole.UserRole


class ScriptPage(QWidget):
    edited = Signal()
    failed = Signal(object)  # FloatscopeError

    def __init__(self, script: Script, draft: Draft) -> None:
        super().__init__()
        self.script, self.draft = script, draft
        self._told: tuple[list[str], str] | None = None
        self.editor = Editor(script.text)
        self.finder = FindBar(self.editor)
        self.completion = Completion(self.editor, lambda: script.stage)
        self.messages = QListWidget()
        self.messages.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.messages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.messages.setWordWrap(True)
        self.setLayout(column(self.editor, self.finder, self.messages, spacing=0, grow=self.editor))
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._keeping = QTimer(self, singleShot=True, interval=_DRAFT_MS)
        self._drafted: tuple[Path | None, str] | None = None

        self._pause.timeout.connect(self._compile)
        self._keeping.timeout.connect(self.keep_draft)
        self.editor.textChanged.connect(self._take_text)
        self.messages.itemClicked.connect(self._go_to)
        script.parsed.connect(self._pause.stop)
        script.reloaded.connect(self._show_text)
        script.changed.connect(self._show_errors)
        script.changed.connect(self.keep_draft)
        self._show_errors()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._told:  # the theme has changed
            self.editor.highlighter.rehighlight()
            self.tell(*self._told)
        super().changeEvent(event)

    def keep_draft(self) -> None:
        script = self.script
        if not script.unsaved:
            self._drafted = None
            self.draft.discard()
        elif self._drafted != (script.path, script.text):
            self._drafted = script.path, script.text
            try:
                self.draft.write(script.name, script.path, script.text)
            except OSError as error:
                self.failed.emit(
                    FloatscopeError(f"{script.name}: No draft can be kept ({error.strerror}). Save it.")
                )

    def stop(self) -> None:
        self._pause.stop()
        self._keeping.stop()
        self.script.changed.disconnect(self.keep_draft)

    def tell(self, lines: list[str], colour: str) -> None:
        """Shows these under the text. A line that names a place in it is marked there."""
        self._told = lines, colour
        marks: dict[int, str] = {}
        self.messages.clear()
        for line in lines:
            place = re.fullmatch(r"(.+?):(\d+): (.*)", line)
            own = place is not None and place[1] == self.script.label
            item = QListWidgetItem(f"Line {place[2]}: {place[3]}" if place and own else line, self.messages)
            item.setForeground(theme.colour(colour))
            item.setToolTip(plain.tooltip(line))
            if place and (number := int(place[2]) if own else self._including(place[1])):
                item.setData(_LINE, number)
                marks[number] = f"{marks[number]}\n{line}" if number in marks else line
        self.editor.mark(marks)
        self.messages.setVisible(bool(lines))
        self._fit_messages()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_messages()

    def minimumSizeHint(self) -> QSize:
        """Whatever bars are open, so that none makes the dock grow at the picture's cost."""
        return QSize(200, 100)

    def _fit_messages(self) -> None:
        """They leave most of the room to the text, and scroll."""
        box, height = self.fontMetrics().boundingRect, 4
        for row in range(min(3, self.messages.count())):
            area = QRect(0, 0, self.width() - 24, 0)
            height += box(area, Qt.TextFlag.TextWordWrap, self.messages.item(row).text()).height() + 6
        self.messages.setFixedHeight(min(height, max(26, self.height() * 2 // 5)))

    def _including(self, file: str) -> int:
        pattern = re.compile(rf"""\s*#\s*include\s*["<](?:.*[/\\])?{re.escape(Path(file).name)}[">]""")
        return next((n for n, line in enumerate(self.script.text.split("\n"), 1) if pattern.match(line)), 0)

    def _take_text(self) -> None:
        if (text := self.editor.text()) != self.script.text:
            self.script.text = text
            self._pause.start()
            if not self._keeping.isActive():
                self._keeping.start()
            self.edited.emit()

    def _compile(self) -> None:
        self.keep_draft()  # first: a shader can bring the driver down
        self.script.parse()

    def _show_text(self) -> None:
        self.editor.replace_text(self.script.text)

    def _show_errors(self) -> None:
        self.tell((self.script.problem or self.script.failure).splitlines(), "error")

    def _go_to(self, item: QListWidgetItem) -> None:
        self.messages.clearSelection()
        if number := item.data(_LINE):
            self.editor.go_to(number)
