"""Copies large arrays with several threads: one alone reaches a fraction of the memory's speed."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from .work import T

THREADS = min(8, os.cpu_count() or 1)
_WORTH_THREADS = 2**22  # bytes


def in_parallel(copy: Callable[[T], None], pieces: Sequence[T], size: int) -> None:
    """Calls `copy` for each piece. Together they are `size` bytes."""

    def share(first: int, step: int = THREADS) -> None:
        for piece in pieces[first::step]:
            copy(piece)

    try:
        shares = _threads(os.getpid()).map(share, range(THREADS)) if size >= _WORTH_THREADS else None
    except RuntimeError:  # the interpreter is shutting down, and starts no threads
        shares = None
    if shares is None:
        share(0, 1)
    else:
        list(shares)


@functools.cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked one has lost its parent's threads."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix="floatscope-copy")
