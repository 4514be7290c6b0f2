"""Spreads decoding and encoding over the processor's cores. zlib, Pillow and NumPy release the GIL."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

JOB_BYTES = 1 << 20  # enough work to outweigh handing it to a thread
_PENDING_BYTES = 128 << 20
_MOST_CORES = 32  # the one thread that feeds them keeps no more busy


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_CORES)


@contextmanager
def mapped(
    work: Callable[[_Job], _Result], jobs: Iterable[_Job], job_bytes: int = JOB_BYTES
) -> Iterator[Iterator[_Result]]:
    """As `map`, on all cores. No work outlives the block.

    Unlike `Executor.map`, it takes only a few jobs ahead of the results, so memory stays bounded. `jobs` is
    read on the caller's thread.
    """
    pending: deque[Future[_Result]] = deque()
    ahead = min(2 * cores(), _PENDING_BYTES // job_bytes) if cores() > 1 else 0

    def results(jobs: Iterator[_Job]) -> Iterator[_Result]:
        first = list(islice(jobs, 2 if ahead else 0))
        jobs = chain(first, jobs)
        for job in jobs if len(first) > 1 else ():
            try:
                pending.append(_pool(os.getpid(), cores()).submit(work, job))
            except RuntimeError:  # pools take no work once the main thread has ended
                jobs = chain([job], jobs)
                break
            if len(pending) > ahead:
                yield oldest()
        while pending:
            yield oldest()
        yield from map(work, jobs)

    def oldest() -> _Result:
        pending[0].result()  # it stays listed, in case the wait is interrupted
        return pending.popleft().result()

    try:
        yield results(iter(jobs))
    finally:
        wait([future for future in pending if not future.cancel()])


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="floatscope-codec")
