"""Stands between a dataset and its format's module: it serialises reads, and closes and reopens the file."""

import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..data import file_locks
from ..data.packing import Fetch
from .access.resources import Resources
from .access.versions import ChangedError
from .failures import explaining

# A library's handle is closed after a rest of ten times what it took to open, within these seconds.
_SHORTEST_REST, _LONGEST_REST = 0.1, 3.0


class Guard:
    """Lets one thread at a time fetch, names the file in errors, and closes it once nothing can fetch.

    `check` raises if the file has changed, in which case nothing that was fetched can be trusted. It follows
    every fetch, so values from two versions are never mixed, even though the file was closed in between.
    """

    def __init__(self, path: Path, fetch: Fetch, resources: Resources, check: Callable[[], None]) -> None:
        self.lock = threading.Lock()
        self._path, self._resources, self._check = path, resources, check
        self._fetch: Fetch | None = fetch  # None while it is closed
        self._reopen: Callable[[], Fetch] | None = None
        self._change = ""
        self._rest = self._due = 0.0
        self._timing = False
        weakref.finalize(self, _close, self.lock, resources)

    def close_when_idle(self, reopen: Callable[[], Fetch], opening_seconds: float) -> None:
        """`reopen` fills the same resources again."""
        self._reopen, self._rest = reopen, min(max(_SHORTEST_REST, 10 * opening_seconds), _LONGEST_REST)
        file_locks.register(self)
        with self.lock:
            self._idle()

    def fetch(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        return self._run(lambda fetch: fetch(layer, rows, columns))

    def all_layers(self) -> NDArray[Any]:
        return self._run(lambda fetch: fetch.all_layers())

    def let_go(self) -> None:
        if self._reopen and not self._resources.only_streams:
            self._fetch = None
            self._resources.close()

    def _run(self, use: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        with self.lock, explaining("read", self._path):
            if self._change:
                raise ChangedError(self._change)
            try:
                if self._fetch is None and self._reopen:
                    self._check()
                    self._fetch = self._reopen()
                return use(self._fetch)
            finally:  # a change also explains a failure
                self._idle()
                self._verify()

    def _verify(self) -> None:
        try:
            self._check()
        except ChangedError as error:
            self._change = str(error)
            self._resources.close()  # or HDF5 would answer the next opening from its cache of this one
            raise

    def _idle(self) -> None:
        self._resources.suspend_streams()
        if self._reopen is None or self._resources.only_streams:
            return
        self._due = time.monotonic() + self._rest
        if not self._timing:
            try:
                threading.Thread(target=_close_later, args=(weakref.ref(self),), daemon=True).start()
                self._timing = True
            except RuntimeError:  # no thread starts once the main one has ended
                self.let_go()

    def close_if_rested(self) -> float:
        """Returns the seconds until it will have rested, or 0 once it is closed."""
        if (left := self._due - time.monotonic()) > 0:
            return left  # without the lock, which would make the file seem to be in use
        with self.lock:
            left = max(0.0, self._due - time.monotonic())
            if not left:
                self._timing = False
                self.let_go()
            return left


def _close_later(guard: "weakref.ref[Guard]") -> None:
    """It does not keep the guard alive, so a dataset that is dropped closes at once."""
    while left := (found := guard()) and found.close_if_rested():
        del found
        time.sleep(left)


def _close(lock: "threading.Lock", resources: Resources) -> None:
    with lock:  # at exit, another thread may still be reading
        resources.close()
