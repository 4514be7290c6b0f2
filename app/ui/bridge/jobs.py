"""Slow work off the UI thread, with progress and cancel in the status bar."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from floatscope.gl import CancelledError, FloatscopeError

from ..controls import plain
from ..controls.basic import icon_button
from ..controls.layout import row
from .mailbox import Mailbox

Result = TypeVar("Result")
Progress = Callable[[float], None]  # raises CancelledError once the user has cancelled

_QUIET_MS = 150  # quicker work shows no progress


class Job(QWidget):
    """One piece of work on a thread of its own, and its place in the status bar."""

    ended = Signal(object, object)  # the result, or else the exception

    def __init__(self, title: str, work: Callable[[Progress], Any], writes: bool, loads: bool) -> None:
        super().__init__()
        self.writes, self.loads = writes, loads
        self._cancelled = threading.Event()
        self._percent = -1
        self._bar = QProgressBar(textVisible=False, maximum=0)
        self._bar.setFixedWidth(110)
        self.cancel_button = icon_button("close", "Cancel", self.cancel)
        self.setLayout(row(plain.ElidedLabel(title, "muted"), self._bar, self.cancel_button))
        self._mailbox = Mailbox(self)
        # A library's read cannot be interrupted, so a cancelled one must not keep the process alive.
        self.worker = threading.Thread(target=self._run, args=(work,), name=title, daemon=not writes)
        self._reveal = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._reveal.timeout.connect(self.show)
        self.hide()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    @property
    def share(self) -> float | None:
        """That is done, where the work says."""
        return None if self._percent < 0 else self._percent / 100

    def start(self) -> None:
        self._reveal.start()
        self.worker.start()

    def cancel(self) -> None:
        self._cancelled.set()
        self._reveal.stop()
        self.hide()

    def _run(self, work: Callable[[Progress], Any]) -> None:
        result, failure = None, None
        try:
            result = work(self._report)
        except Exception as error:
            failure = error
        self._mailbox.post(self._end, result, failure)

    def _report(self, share: float) -> None:
        if self.cancelled:
            raise CancelledError("Cancelled.")
        if (percent := int(100 * share)) != self._percent:
            self._percent = percent
            self._mailbox.post(self._show_progress, percent)

    def _end(self, result: Any, failure: Exception | None) -> None:
        self.ended.emit(result, failure)

    def _show_progress(self, percent: int) -> None:
        self._bar.setMaximum(100)
        self._bar.setValue(percent)


class Jobs(QWidget):
    """The jobs that are running."""

    failed = Signal(object)  # a FloatscopeError, from a job that has no handler of its own
    started = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._row = row(spacing=12)
        self.setLayout(self._row)
        self._handlers: dict[Job, tuple[Callable[[Any], None], Callable[[FloatscopeError], None]]] = {}

    @property
    def running(self) -> list[Job]:
        return list(self._handlers)

    def start(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], None],
        failed: Callable[[FloatscopeError], None] | None = None,
        *,
        writes: bool = False,
        searches: bool = False,
    ) -> Job:
        """`done` or `failed` is called on the UI thread, unless the job is cancelled.

        A job that `writes` uses the engine or the disk, and is waited for when the window closes. If it
        finishes before it notices a cancel, it counts as done: its file is there. Any other is taken to load
        data that will change the picture, unless it only `searches`.
        """
        job = Job(title, work, writes, loads=not (writes or searches))
        self._handlers[job] = (done, failed or self.failed.emit)
        self._row.addWidget(job)
        job.ended.connect(self._end)
        job.start()
        self.started.emit()
        return job

    def stop_all(self) -> None:
        for job in self.running:
            job.cancel()
        for job in self.running:
            if job.writes:
                job.worker.join()

    def _end(self, result: Any, failure: Exception | None) -> None:
        job = self.sender()
        assert isinstance(job, Job)
        done, failed = self._handlers.pop(job)
        wanted = not job.cancelled or (job.writes and failure is None)
        job.cancel()
        job.worker.join()
        job.deleteLater()
        if not wanted:
            return
        if failure is None:
            done(result)
        elif isinstance(failure, FloatscopeError):
            failed(failure)
        else:
            failed(FloatscopeError(f"{job.worker.name} failed: {type(failure).__name__}: {failure}"))
            raise failure  # a bug: its traceback belongs on the terminal
