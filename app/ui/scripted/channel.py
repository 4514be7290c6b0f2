"""Calls between a script and its window's process, over the pipes that only those two hold."""

import itertools
import pickle
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from floatscope.gl import FloatscopeError


class EndedError(FloatscopeError):
    def __init__(self, message: str = "The window's process has ended unexpectedly.") -> None:
        super().__init__(message)


class Channel:
    """The other side's calls are served in order, on one thread. Another only reads, so that neither side can
    be left waiting for the other to empty a pipe."""

    def __init__(
        self,
        incoming: IO[bytes],
        outgoing: IO[bytes],
        served: Mapping[str, Callable[..., object]],
        ended: Callable[[], None],
    ) -> None:
        self._incoming, self._outgoing, self._served, self._ended = incoming, outgoing, served, ended
        self._tickets, self._writing = itertools.count(), threading.Lock()
        self._open: dict[int, Future[Any]] = {}
        self._calls = SimpleQueue[tuple[int, str, tuple[Any, ...]] | None]()
        self._over = False

    def start(self) -> None:
        for work in (self._read, self._serve):
            threading.Thread(target=work, name="floatscope-channel", daemon=True).start()

    def call(self, name: str, *arguments: object) -> Any:
        """From any thread. Raises what the other side raises, or EndedError."""
        ticket, future = next(self._tickets), Future[Any]()
        self._open[ticket] = future
        try:
            self._write(ticket, name, arguments)
            return future.result()
        finally:
            self._open.pop(ticket, None)

    def _write(self, *message: object) -> None:
        content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._writing:
            try:
                if self._over:
                    raise EndedError
                self._outgoing.write(len(content).to_bytes(8))
                self._outgoing.write(content)
                self._outgoing.flush()
            except OSError:
                raise EndedError from None

    def _read(self) -> None:
        try:
            while size := int.from_bytes(self._incoming.read(8)):
                if len(content := self._incoming.read(size)) < size:
                    break
                self._take(*pickle.loads(content))  # noqa: S301
        finally:
            self._over = True
            for ticket in list(self._open):
                self._take(ticket, None, EndedError())
            self._calls.put(None)

    def _take(self, ticket: int, name: str | None, content: Any) -> None:
        """An answer has no name."""
        if name:
            self._calls.put((ticket, name, content))
        elif future := self._open.pop(ticket, None):
            (future.set_exception if isinstance(content, Exception) else future.set_result)(content)

    def _serve(self) -> None:
        while self._answer(self._calls.get()):
            pass
        with self._writing, suppress(OSError):
            self._incoming.close()
            self._outgoing.close()
        self._ended()

    def _answer(self, call: tuple[int, str, tuple[Any, ...]] | None) -> bool:
        if call is None:
            return False
        ticket, name, arguments = call
        with suppress(EndedError):
            try:
                self._write(ticket, None, self._served[name](*arguments))
            except Exception as error:  # no caller may be left waiting
                known = isinstance(error, FloatscopeError)
                self._write(ticket, None, error if known else FloatscopeError(f"{name} failed: {error!r}"))
        return True
