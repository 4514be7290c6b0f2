"""Runs the self-test from the window, and shows its report to copy."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from floatscope.gl import FloatscopeError

from ... import selftest
from ..bridge.jobs import Jobs
from ..controls import plain
from ..controls.layout import column, padded

if TYPE_CHECKING:
    from ..window import MainWindow


class SelfTestDialog(QDialog):
    """The test runs in other processes, so the window stays usable. Closing this stops it."""

    def __init__(self, window: QWidget, device: str) -> None:
        """`device` is the name of the window's own."""
        super().__init__(window)
        self.setWindowTitle("Self-Test")
        self.resize(760, 420)
        self._device, self._jobs = device, Jobs()
        self.lead = plain.Paragraph()
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setAccessibleName("report")
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy_button = buttons.addButton("Copy Report", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.setEnabled(False)
        self.copy_button.clicked.connect(
            lambda: QGuiApplication.clipboard().setText(self.report.toPlainText())
        )
        buttons.rejected.connect(self.reject)
        padded(self, column(self.lead, self._jobs, self.report, buttons, spacing=12), 18, 16)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.lead.say("Every stage is being checked against known values. This takes up to a minute.")
        # As one that writes, it is waited for, so that none of its processes outlives the window.
        job = self._jobs.start("Testing", selftest.run, self._show, self._fail, writes=True)
        job.cancel_button.clicked.connect(self.reject)
        self.finished.connect(self._jobs.stop_all)

    def _show(self, report: selftest.Report) -> None:
        tested = report.device.name if report.device else self._device
        other = f" The test ran on {tested}, but this window uses {self._device}." * (tested != self._device)
        self.lead.say(report.verdict + other + " Please report this." * bool(report.failed))
        self.report.setPlainText(report.text())
        self.copy_button.setEnabled(True)

    def _fail(self, error: FloatscopeError) -> None:
        self.lead.say(str(error))


def open_self_test(window: "MainWindow") -> SelfTestDialog:
    """One at a time."""
    shown = (one for one in window.findChildren(SelfTestDialog) if one.isVisible())
    dialog = next(shown, None)
    if dialog is None:
        dialog = SelfTestDialog(window, window.renderer.device.name)
        window.closed.connect(dialog.reject)
    dialog.show()
    dialog.raise_()
    return dialog
