"""On Windows no program can replace or delete a file that is open, so datasets keep none open while idle."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

OPEN_FILES_ARE_LOCKED = os.name == "nt"

_PATIENCE = 0.5  # seconds to wait for a read in progress
_CLOSING = 0.05  # and for a file that is just being closed


class Holder(Protocol):
    """Has files open, and can open them again."""

    @property
    def lock(self) -> threading.Lock:
        """Held during a read."""

    def let_go(self) -> None:
        """Closes the files. The caller holds `lock`."""


_holders: weakref.WeakSet[Holder] = weakref.WeakSet()
_listing = threading.Lock()


def register(holder: Holder) -> None:
    with _listing:
        _holders.add(holder)


def let_go() -> None:
    """Closes at once what would close after a moment's rest, for a caller that may next touch the file."""
    for holder in _registered():
        if holder.lock.acquire(timeout=_CLOSING):
            try:
                holder.let_go()
            finally:
                holder.lock.release()


@contextmanager
def paused() -> Iterator[None]:
    """Within the block no dataset reads or has a file open, unless it is in the middle of a long read."""
    with ExitStack() as locks:
        for holder in _registered():
            if holder.lock.acquire(timeout=_PATIENCE):
                locks.callback(holder.lock.release)
                holder.let_go()
        yield


def _registered() -> list[Holder]:
    if not OPEN_FILES_ARE_LOCKED:
        return []
    with _listing:
        return list(_holders)
