"""A question that is asked again whenever its subject changes, and answered off the UI thread."""

import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from floatscope.gl import CancelledError, FloatscopeError

from .mailbox import Mailbox

Answer = TypeVar("Answer")
Check = Callable[[], None]  # raises CancelledError once the answer is no longer wanted

_GRACE = 0.25  # seconds in which outdated work may still finish, or a steady drag would show nothing


class Inquiry(QObject, Generic[Answer]):
    """`answer` is the latest there is. Only while `current` is it that of the question last asked."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.answer: Answer | None = None
        self.failure = ""
        self.current = True
        self._question: object = None
        self._ticket, self._asked = 0, False
        self._waiting: Callable[[Check], Answer] | None = None
        self._worker: threading.Thread | None = None
        self._mailbox = Mailbox(self)

    def ask(self, question: object, work: Callable[[Check], Answer] | None) -> None:
        """Each question is answered once; None is none. Without `work` it cannot be answered yet."""
        if question != self._question:
            self._question, self._ticket, self._asked, self._waiting = question, self._ticket + 1, False, None
            self.current, self.failure = question is None, ""
            self.answer = None if question is None else self.answer
            self.changed.emit()
        if work and question is not None and not self._asked:
            self._asked, self._waiting = True, work
            self._start()

    def _start(self) -> None:
        if self._waiting and not self._worker:
            arguments, self._waiting = (self._ticket, self._waiting), None
            self._worker = threading.Thread(target=self._run, args=arguments, name="measuring", daemon=True)
            self._worker.start()

    def _run(self, ticket: int, work: Callable[[Check], Answer]) -> None:
        deadline = time.perf_counter() + _GRACE

        def check() -> None:
            if ticket != self._ticket and time.perf_counter() > deadline:
                raise CancelledError("Outdated.")

        answer, failure = None, None
        try:
            answer = work(check)
        except Exception as error:
            failure = error
        self._mailbox.post(self._end, ticket, answer, failure)

    def _end(self, ticket: int, answer: Any, failure: Exception | None) -> None:
        self._worker = None
        self._start()
        if self._question is not None and (failure is None or ticket == self._ticket):
            self.answer, self.current = answer, ticket == self._ticket
            self.failure = str(failure or "")
            self.changed.emit()
        if failure and not isinstance(failure, FloatscopeError):
            raise failure
