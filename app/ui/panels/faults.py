"""Shows an exception that nothing expected, with details to copy. The window lives on."""

import platform
import sys
import traceback
from importlib import metadata
from types import TracebackType

from PySide6.QtCore import QObject, Qt, QThread, Signal, qVersion
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from ..controls import plain
from ..controls.layout import column, padded

_MOST = 5  # different ones in a dialog


class Faults(QObject):
    _caught = Signal(object)

    def __init__(self, device: str, window: QWidget) -> None:
        super().__init__(window)
        self._device, self._window = device, window
        self._earlier = sys.excepthook
        self._watching = False
        self._told: set[str] = set()
        self._dialog: FaultDialog | None = None
        self._caught.connect(self.tell, Qt.ConnectionType.QueuedConnection)  # not from within a paint

    def watch(self) -> None:
        """Qt hands sys.excepthook whatever a slot or an event handler raises."""
        self._earlier, sys.excepthook, self._watching = sys.excepthook, self._hook, True

    def stop(self) -> None:
        self._watching = False
        if sys.excepthook == self._hook:
            sys.excepthook = self._earlier

    def tell(self, error: BaseException) -> None:
        """Each fault once: one in a paint would otherwise come back as fast as it is dismissed."""
        details = "".join(traceback.format_exception(error))
        if details in self._told:
            return
        self._told.add(details)
        if self._dialog is None:
            self._dialog = FaultDialog(self._window, self._device)
        self._dialog.add(details)

    def _hook(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        self._earlier(kind, error, trace)
        # Outside Qt's loop it is the calling script's own.
        if self._watching and isinstance(error, Exception) and QThread.currentThread().loopLevel() > 0:
            self._caught.emit(error)


class FaultDialog(QDialog):
    def __init__(self, parent: QWidget, device: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Something Went Wrong")
        self.resize(640, 380)
        self._faults: list[str] = []
        self._setting = (
            f"Floatscope {metadata.version('floatscope')}, Python {platform.python_version()}\n"
            f"Qt {qVersion()}, {platform.platform()}, {device}\n"
        )
        lead = plain.Paragraph()
        self.details = QPlainTextEdit(readOnly=True)
        self.details.setAccessibleName("details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy_button = buttons.addButton("Copy Details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.clicked.connect(
            lambda: QGuiApplication.clipboard().setText(self.details.toPlainText())
        )
        buttons.rejected.connect(self.reject)
        padded(self, column(lead, self.details, buttons, spacing=12), 18, 16)
        lead.say(
            "Floatscope met an error that it did not expect, so the last action may not have happened. "
            "You can carry on. Please include these details if you report it."
        )

    def add(self, details: str) -> None:
        self._faults = [*self._faults, details][:_MOST] if self.isVisible() else [details]
        self.details.setPlainText("\n".join([self._setting, *self._faults]))
        self.show()
