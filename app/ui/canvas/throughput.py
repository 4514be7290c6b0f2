"""Rates over the last second, from the times at which things happened."""

from collections import deque
from typing import NamedTuple

_WINDOW = 1.0  # seconds
_HISTORY = 90  # frame times


class _Work(NamedTuple):
    finished: float
    seconds: float
    pixels: int


class Throughput:
    def __init__(self) -> None:
        self.frame_seconds: deque[float] = deque(maxlen=_HISTORY)
        self._presented: deque[float] = deque()
        self._work: deque[_Work] = deque()

    def note_presented(self, now: float) -> None:
        self._presented.append(now)
        while len(self._presented) > 2 and self._presented[0] < now - _WINDOW:
            self._presented.popleft()

    def note_work(self, now: float, pixels: int, seconds: float) -> None:
        self.frame_seconds.append(seconds)
        if pixels:
            self._work.append(_Work(now, seconds, pixels))
            while self._work[0].finished < now - _WINDOW:
                self._work.popleft()

    def forget_rates(self) -> None:
        """Call it after a pause, which is no part of any frame."""
        self._presented.clear()
        self._work.clear()

    def frames_per_second(self) -> float | None:
        """A lone frame is timed from the start of its work. None where there is nothing to time it by."""
        if len(self._presented) == 1 and self._work:
            span = self._presented[0] - self._work[0].finished + self._work[0].seconds
            return 1 / span if span > 0 else None
        span = self._presented[-1] - self._presented[0] if self._presented else 0
        return (len(self._presented) - 1) / span if span > 0 else None

    def pixels_per_second(self) -> float | None:
        """By the clock, gaps between frames included. None where the latest frames came from the cache."""
        if not self._work:
            return None
        first, last = self._work[0], self._work[-1]
        if self._presented and self._presented[-1] - last.finished > _WINDOW:
            return None
        span = last.finished - first.finished + first.seconds
        return sum(work.pixels for work in self._work) / span if span > 0 else None
