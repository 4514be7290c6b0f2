"""The thread that owns an engine and its context, and takes turns between pieces of work."""

import atexit
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from ..device.context import Device
from ..device.system import skip_exit_handlers, trim_heap
from ..errors import CancelledError, FloatscopeError, ResetError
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

    def close(self) -> None:
        """After a reset it is stepped again, with a new engine."""


class Recovery(Protocol):
    """For contexts that share with others, all of which a reset ends. Called on the engine's thread."""

    def prepare(self) -> None:
        """Returns when a new context can be made."""

    def fail(self, error: FloatscopeError) -> None:
        """There is no new context. The next `wake` tries again."""


@dataclass
class _Task:
    function: Callable[[Engine], Work[Any]]
    future: Future[Any]
    work: Work[Any] | None = None  # once it has begun
    retried: bool = False


class EngineThread:
    """`connect` runs on the new thread, and makes a context current there. What it raises is raised here.

    With a resident, the contexts that `connect` makes must share with each other.

    After a reset of the GPU it connects again, and starts all open work afresh, once. So work must be
    repeatable. Work that uses a texture from before the reset fails with ResetError.
    """

    def __init__(
        self,
        connect: Callable[[], Device],
        settings: Settings,
        resident: Resident | None = None,
        recovery: Recovery | None = None,
    ) -> None:
        self._connect, self._resident, self._recovery = connect, resident, recovery
        self._tasks: deque[_Task] = deque()
        self.refusal = ""  # while it is set, all work fails with it. It is set where a retry was reset too
        self._wake, self._lock, self._closed = threading.Event(), threading.Lock(), False
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=self._run, args=(settings, started), name="floatscope-engine", daemon=True
        )
        self._thread.start()
        started.result()
        self.info = self._engine.info

    def submit(self, work: Callable[[Engine], Work[T]]) -> Future[T]:
        """Cancelling the future drops the work at its next yield."""
        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                future.set_exception(CancelledError("The engine has been shut down."))
            elif self.refusal:
                future.set_exception(ResetError(self.refusal))
            else:
                self._tasks.append(_Task(work, future))
        self.wake()
        return future

    def call(self, function: Callable[[Engine], T]) -> T:
        """Runs a short function on the thread, and waits for it."""

        def work(engine: Engine) -> Work[T]:
            yield from ()
            return function(engine)

        return self.submit(work).result()

    @property
    def settings(self) -> Settings:
        return self._engine.settings

    def is_clear(self) -> bool:
        """Whether it has no work open, and nothing cached."""
        return not (
            any(not task.future.done() or task.future.cancelled() for task in self._tasks.copy())
            or self._engine.cache
        )

    def wake(self) -> None:
        self._wake.set()

    def abandon(self) -> None:
        """Says that another context has noticed a reset."""
        self._engine.device.lost = True
        self.wake()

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
        for task in self._tasks.copy():
            _fail(task, CancelledError("The engine has been shut down."))

    def _run(self, settings: Settings, started: Future[None]) -> None:
        try:
            self._start(settings)
        except BaseException as error:
            started.set_exception(error)
            return
        started.set_result(None)
        try:
            while self._serve() and self._restart():
                pass
        finally:
            with self._lock:
                self._closed = True
            self._cancel_all()
            trim_heap()

    def _start(self, settings: Settings) -> None:
        device = self._connect()
        try:
            device.sibling = self._connect if self._resident and not device.info.software else None
            device.verify()
            self._engine = Engine(device, settings)
        except BaseException:
            device.close()
            raise

    def _serve(self) -> bool:
        """Until the thread is closed, or the device is reset, for which it is true. It closes the engine."""
        engine = self._engine
        try:
            while not (self._closed or engine.device.lost):
                self._wake.clear()
                pause = self._resident.step(engine) if self._resident else None
                if self._tasks:
                    self._step(self._tasks[0], engine)
                    self._tasks.popleft()  # only now, so that `close` finds the work that is held up
                elif pause is not None:
                    self._wake.wait(pause)
                elif not (self._closed or engine.device.lost or self._wake.wait(_TRIM_AFTER)):
                    engine.device.verify()
                    engine.trim()
                    trim_heap()
                    self._wake.wait()
        except ResetError:
            engine.device.lost = True
        finally:
            for task in self._tasks.copy():
                if task.work:
                    with suppress(ResetError):
                        task.work.close()
            if self._resident:
                self._resident.close()
            engine.close()
        return not self._closed

    def _restart(self) -> bool:
        """False if the thread was closed first."""
        name = self._engine.info.name
        for task in [task for task in self._tasks.copy() if task.work]:
            if task.retried:
                message = (
                    f"The driver has reset {name} twice during this work, so it was given up. "
                    "A stage may loop for too long, or the driver may need an update."
                )
                self.refusal = "" if self._resident else message  # the rest of a batch would do the same
                _fail(task, ResetError(message))
            task.work, task.retried = None, True
        while not self._closed:
            self._wake.clear()
            try:
                if self._recovery:
                    self._recovery.prepare()
                if not self._closed:
                    self._start(self._engine.settings)
                    return True
            except Exception as error:  # whatever it is, no caller may be left waiting
                failure = ResetError(f"The driver has reset {name}, and it has not come back. {error}")
                while self._tasks:
                    _fail(self._tasks.popleft(), failure)
                if self._recovery:
                    self._recovery.fail(failure)
                self._wake.wait()
        return False

    def _step(self, task: _Task, engine: Engine) -> None:
        """Raises ResetError, so that neither a result nor a failure comes from across a reset."""
        if task.future.done():
            if task.work:
                task.work.close()
            return
        try:
            task.work = task.work or _begun(task.function, engine)
            next(task.work)
            self._tasks.append(task)
        except StopIteration as done:
            engine.device.verify()
            task.function = _spent  # what it refers to must be free once the caller has its result
            with suppress(InvalidStateError):  # it was cancelled during its last slice
                task.future.set_result(done.value)
        except Exception as error:
            engine.device.verify()
            _fail(task, error)


def _begun(function: Callable[[Engine], Work[T]], engine: Engine) -> Work[T]:
    return (yield from function(engine))


def _spent(engine: Engine) -> Work[None]:
    yield from ()


def _fail(task: _Task, error: Exception) -> None:
    with suppress(InvalidStateError):
        task.future.set_exception(error)
