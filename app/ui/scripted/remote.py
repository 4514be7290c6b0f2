"""The link to a window in a process of its own. It imports no Qt.

A thread would not do. macOS allows windows only on the main one, matplotlib needs Qt there, and a script that
holds the GIL would stall them both.
"""

import atexit
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any

from floatscope.gl import FloatscopeError, Settings

from ...data.dataset import Content
from ...data.inputs import Inputs
from ...recipe import Recipe
from ...run.frame_log import FrameLog
from .channel import Channel, EndedError
from .copies import Copies
from .link import Outcome
from .parcels import Lender, PackedRecipe

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.child import main; main()"
_PACE = 0.002  # seconds between two frames: more could never be shown, and would slow the window
_PATIENCE = 10.0  # seconds in which it must close


class RemoteLink:
    def __init__(
        self,
        copies: Copies,
        dataset: Content,
        recipe: Recipe,
        settings: Settings,
        inputs: Inputs,
        log: FrameLog | None,
    ) -> None:
        """Returns once the window is open. Raises FloatscopeError."""
        self._copies, self._lender, self._owner = copies, Lender(copies), os.getpid()
        self._waiting: tuple[int, Content] | None = None
        self._news, self._sending = threading.Condition(), threading.Lock()
        self._closing, self._closed, self._gone = (threading.Event() for _ in range(3))
        self._final: Outcome | None = None
        self.process = _started()
        assert self.process.stdout
        assert self.process.stdin
        served: dict[str, Any] = {"read": self._lender.read, "closed": self._note_closed}
        self._channel = Channel(self.process.stdout, self.process.stdin, served, self._note_ended)
        self._channel.start()
        try:
            parcels = {name: self._lender.pack(one) for name, one in inputs.items()}
            self._channel.call(
                "open", self._lender.pack(dataset), PackedRecipe.of(recipe), settings, parcels, log
            )
        except BaseException:
            self.process.kill()
            self._gone.wait()
            raise
        atexit.register(self.close)
        threading.Thread(target=self._keep_sending, name="floatscope-frames", daemon=True).start()

    @property
    def is_open(self) -> bool:
        return not self._closed.is_set() and self._owner == os.getpid()  # a fork of the script has no say

    def post(self, number: int, frame: Content) -> None:
        with self._news:
            self._waiting = max((number, frame), self._waiting or (0, frame), key=lambda one: one[0])
            self._news.notify()

    def set(self, stage: str | int, values: Mapping[str, Any]) -> None:
        self._ask("set", stage, values)

    def outcome(self) -> Outcome:
        if self.is_open:
            self._send_waiting()
        found: Outcome | None = self._ask("outcome") or self._final
        if found is None:
            raise EndedError
        return found

    def wait(self) -> None:
        """Ctrl+C closes the window."""
        try:
            while not self._gone.wait(0.2):  # on Windows a wait without an end cannot be interrupted
                pass
        finally:
            self.close()
        if self._final is None:
            raise EndedError

    def close(self) -> None:
        if self._owner != os.getpid() or self._gone.is_set():
            return
        self._closing.set()
        with self._news:
            self._news.notify()
        if not self._gone.wait(_PATIENCE):
            self.process.kill()
            self._gone.wait()

    def _ask(self, name: str, *arguments: object) -> Any:
        """None once the window has closed."""
        try:
            return self._channel.call(name, *arguments) if self.is_open else None
        except EndedError:
            self._closed.wait()
            return None

    def _keep_sending(self) -> None:
        """It also asks for the end, so that `close` need not wait for a window that hangs."""
        while not self._closing.is_set():
            with self._news:
                self._news.wait_for(lambda: self._waiting or self._closing.is_set())
            self._send_waiting()
            time.sleep(_PACE)
        self._send_waiting()
        self._ask("close")

    def _send_waiting(self) -> None:
        with self._sending:
            with self._news:
                waiting, self._waiting = self._waiting, None
            if waiting and self.is_open:
                parcel = self._lender.pack(waiting[1])
                self._lender.take_back(self._ask("post", waiting[0], parcel, self._copies.tokens()) or ())

    def _note_closed(self, outcome: Outcome | None) -> None:
        self._final = self._final or outcome
        self._closed.set()
        self._closing.set()
        with self._news:
            self._news.notify()

    def _note_ended(self) -> None:
        self._note_closed(None)
        self.process.wait()
        self._lender.take_back()
        self._copies.close()
        atexit.unregister(self.close)
        self._gone.set()


def _started() -> subprocess.Popen[bytes]:
    """In a process group of its own, or interrupting a cell in a notebook would end it."""
    command = [sys.executable, "-c", _START, *map(str, sys.path)]
    flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=flags,
        )
    except OSError as error:
        raise FloatscopeError(f"Cannot start the window's process: {error}.") from None
