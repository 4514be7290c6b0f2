"""The thread that owns an engine and its context, and takes turns between pieces of work."""

import atexit
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Protocol

from ..device.context import Device
from ..device.system import skip_exit_handlers, trim_heap
from ..errors import CancelledError
from ..settings import Settings
from ..work import T, Work
from .engine import Engine

_TRIM_AFTER = 3.0  # idle seconds, after which free textures and free memory are given back
_PATIENCE = (
    2.0  # seconds that `close` waits: a slice is far shorter, but nothing can stop a driver's compiler
)

_left_behind: list[threading.Thread] = []


def is_driver_busy() -> bool:
    """Whether the thread of a closed engine is still held up in it."""
    return any(thread.is_alive() for thread in _left_behind)


@atexit.register
def _leave_the_driver_alone() -> None:
    """Its exit handlers would wait for a thread that is still inside it, or free what that thread uses."""
    if is_driver_busy():
        skip_exit_handlers()


class Resident(Protocol):
    """Work that never ends, such as keeping a window up to date."""

    def step(self, engine: Engine) -> float | None:
        """Does one slice. Returns the seconds until it wants the next, or None to wait for `wake`."""

    def close(self) -> None: ...


class EngineThread:
    """`connect` runs on the new thread, and makes a context current there. What it raises is raised here.

    With a resident, the contexts that `connect` makes must share with each other.
    """

    def __init__(
        self, connect: Callable[[], Device], settings: Settings, resident: Resident | None = None
    ) -> None:
        self._resident = resident
        self._tasks: deque[tuple[Work[Any], Future[Any]]] = deque()
        self._wake, self._lock, self._closed = threading.Event(), threading.Lock(), False
        started: Future[Engine] = Future()
        self._thread = threading.Thread(
            target=self._run, args=(connect, settings, started), name="floatscope-engine", daemon=True
        )
        self._thread.start()
        self._engine = started.result()
        self.info = self._engine.info

    def submit(self, work: Callable[[Engine], Work[T]]) -> Future[T]:
        """Cancelling the future drops the work at its next yield."""

        def start() -> Work[T]:
            return (yield from work(self._engine))

        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                future.set_exception(CancelledError("The engine has been shut down."))
            else:
                self._tasks.append((start(), future))
        self.wake()
        return future

    def call(self, function: Callable[[Engine], T]) -> T:
        """Runs a short function on the thread, and waits for it."""

        def work(engine: Engine) -> Work[T]:
            yield from ()
            return function(engine)

        return self.submit(work).result()

    def wake(self) -> None:
        self._wake.set()

    def close(self, patience: float = _PATIENCE) -> bool:
        """False where the thread is held up in the driver. It then ends by itself once that returns."""
        with self._lock:
            self._closed = True
        self.wake()
        if self._thread not in _left_behind:
            _left_behind.append(self._thread)  # already, as Ctrl+C may end the wait
            self._thread.join(patience)
        _left_behind[:] = [thread for thread in _left_behind if thread.is_alive()]
        self._cancel_all()
        return not self._thread.is_alive()

    def _cancel_all(self) -> None:
        for _, future in self._tasks.copy():
            with suppress(InvalidStateError):
                future.set_exception(CancelledError("The engine has been shut down."))

    def _run(self, connect: Callable[[], Device], settings: Settings, started: Future[Engine]) -> None:
        device = None
        try:
            device = connect()
            device.sibling = connect if self._resident and not device.info.software else None
            engine = Engine(device, settings)
        except BaseException as error:
            if device:
                device.close()
            started.set_exception(error)
            return
        started.set_result(engine)
        try:
            while not self._closed:
                self._wake.clear()
                pause = self._resident.step(engine) if self._resident else None
                if self._tasks:
                    self._step(*self._tasks[0])
                    self._tasks.popleft()  # only now, so that `close` finds the work that is held up
                elif pause is not None:
                    self._wake.wait(pause)
                elif not self._closed and not self._wake.wait(_TRIM_AFTER):
                    engine.trim()
                    trim_heap()
                    self._wake.wait()
        finally:
            with self._lock:
                self._closed = True
            for work, _ in self._tasks:
                work.close()
            self._cancel_all()
            if self._resident:
                self._resident.close()
            engine.close()
            trim_heap()

    def _step(self, work: Work[Any], future: Future[Any]) -> None:
        with suppress(InvalidStateError):  # it was cancelled during its last slice
            try:
                if future.cancelled():
                    work.close()
                else:
                    next(work)
                    self._tasks.append((work, future))
            except StopIteration as done:
                future.set_result(done.value)
            except Exception as error:
                future.set_exception(error)
