"""The one way from another thread to the UI thread.

A thread must not emit the signal of an object that can be deleted: Qt emits without the GIL, so a window
that closes at that moment frees the object under it. All calls therefore pass through one lasting object.
"""

import atexit
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid


class Mailbox:
    """Made on the UI thread. Calls arrive there in order, until it is closed or `owner` is deleted."""

    def __init__(self, owner: QObject) -> None:
        self._owner, self._courier, self._closed = owner, _courier(), False

    def post(self, call: Callable[..., object], *arguments: object) -> None:
        """From any thread. Even on the UI thread, the call waits for the event loop."""

        def deliver() -> None:
            if not self._closed and isValid(self._owner):
                call(*arguments)

        self._courier.send(deliver)

    def when_done(self, future: Future[Any], call: Callable[[], object]) -> None:
        future.add_done_callback(lambda _: self.post(call))

    def close(self) -> None:
        self._closed = True


class _Courier(QObject):
    _sent = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._lock, self._stopped = threading.RLock(), False
        self._sent.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        atexit.register(self._stop)  # it runs before PySide deletes every object

    def send(self, call: Callable[[], None]) -> None:
        with self._lock:
            if not self._stopped:
                self._sent.emit(call)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True


_courier = functools.cache(_Courier)
