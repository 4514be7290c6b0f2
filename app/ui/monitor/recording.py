"""The frame log that a window is writing, if any. Trouble with it ends it, and nothing else."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from floatscope.gl import FloatscopeError

from ...run.frame_log import FrameLog
from ...run.frame_times import FrameTimes
from ..controls.basic import Choice, icon_button
from ..controls.layout import row
from ..files import dialogs

_KINDS = (("CSV, a row for each frame", ".csv"), ("Trace, for Perfetto", ".json"))


class Recording(QObject):
    changed = Signal()  # it has started or ended
    failed = Signal(object)  # a FloatscopeError, which has ended it
    finished = Signal(str)  # a sentence for the status bar

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.log: FrameLog | None = None

    def start(self, log: FrameLog) -> None:
        self.stop()
        self.log = log
        self.changed.emit()

    def add(self, frame: FrameTimes) -> None:
        self._attempt(lambda log: log.add(frame))

    def flush(self) -> None:
        self._attempt(FrameLog.flush)

    def stop(self) -> None:
        self._attempt(FrameLog.close)
        if log := self.log:
            self.log = None
            self.changed.emit()
            self.finished.emit(f"Recorded {log.frames:,} frame{'s' * (log.frames != 1)} to {log.path}")

    def _attempt(self, write: Callable[[FrameLog], None]) -> None:
        if log := self.log:
            try:
                write(log)
            except FloatscopeError as error:
                self.log = None
                self.changed.emit()
                self.failed.emit(FloatscopeError(f"The recording has stopped. {error}"))


class RecordDialog(dialogs.FormDialog):
    def __init__(self, parent: QWidget, recording: Recording) -> None:
        super().__init__(parent, "Record Frames", "Record", "Each computed frame is recorded until you stop.")
        self._recording = recording
        self.kind = Choice("format", _KINDS)
        self.path = QLineEdit(str(dialogs.usual_folder() / time.strftime("frames-%Y%m%d-%H%M%S.csv")))
        self.form.add("Format", self.kind)
        self.form.add("File", row(self.path, icon_button("open", "Choose the file", self._browse)))
        self.kind.currentIndexChanged.connect(self._follow_kind)

    def submit(self) -> bool:
        self._recording.start(FrameLog(os.path.expanduser(self.path.text().strip())))  # noqa: PTH111
        return True

    def _follow_kind(self, index: int) -> None:
        self.path.setText(re.sub(r"(?i)(\.csv|\.json)?$", _KINDS[index][1], self.path.text(), count=1))

    def _browse(self) -> None:
        dialogs.choose_new_file(
            self, "Record Frames", Path(self.path.text()), lambda to: self.path.setText(str(to))
        )
