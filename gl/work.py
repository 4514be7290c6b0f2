"""Long work is a generator that yields between short slices, so that it can be interleaved or dropped."""

from collections.abc import Generator
from typing import TypeVar

T = TypeVar("T")
Work = Generator[None, None, T]


def finish(work: Work[T]) -> T:
    while True:
        try:
            next(work)
        except StopIteration as done:
            result: T = done.value
            return result


def resume(work: Work[None]) -> Work[None]:
    """Like `yield from`, but dropping the caller leaves `work` open, to be taken up again."""
    for _ in work:
        yield
