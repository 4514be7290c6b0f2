"""Where the time of one piece of work, such as a frame, has gone."""

import time
from dataclasses import dataclass
from typing import NamedTuple

# The phases. All but COMPUTE are timed on the host.
READ, UPLOAD, COMPILE, COMPUTE = "read", "upload", "compile", "compute"

Positions = tuple[int, ...]  # of steps in the chain: several where one kernel runs them, none for other work


class Item(NamedTuple):
    """What time is spent on."""

    phase: str
    steps: Positions
    label: str  # the engine's name for a pass


class Span(NamedTuple):
    item: Item
    start: float  # by `time.perf_counter`
    seconds: float


@dataclass(frozen=True, eq=False)
class Measurement:
    """A ledger's totals. It holds no texture."""

    pixels: int  # that went through the stages; a result from the cache counts for nothing
    seconds: float  # that the engine's thread spent
    times: dict[Item, float]  # seconds
    began: float  # by `time.perf_counter`
    finished: float
    spans: tuple[Span, ...]  # only from a `detailed` meter
    traffic: dict[Positions, int]  # likewise: the bytes of all the images that passes read and wrote

    @property
    def passes(self) -> tuple[tuple[str, float], ...]:
        """Seconds on the device, by the engine's names."""
        totals: dict[str, float] = {}
        for (phase, _, label), seconds in self.times.items():
            if phase == COMPUTE:
                totals[label] = totals.get(label, 0.0) + seconds
        return tuple(totals.items())


class Ledger:
    """A GPU's timings are entered late, so `close` must wait until they are in."""

    def __init__(self) -> None:
        self._open(time.perf_counter())

    def enter(self, item: Item, seconds: float) -> None:
        self.times[item] = self.times.get(item, 0.0) + seconds

    def close(self, seconds: float | None = None) -> Measurement:
        """Gives the totals, with those of its `parts`, and starts again. `seconds` replaces its own."""
        self._merge()
        now, seconds = time.perf_counter(), self.seconds if seconds is None else seconds
        totals = Measurement(self.pixels, seconds, self.times, self.began, now, (*self.spans,), self.traffic)
        self._open(now)
        return totals

    def _open(self, now: float) -> None:
        self.pixels, self.seconds, self.began = 0, 0.0, now
        self.times: dict[Item, float] = {}
        self.spans: list[Span] = []
        self.traffic: dict[Positions, int] = {}
        self.parts: list[Ledger] = []  # finished work that was booked apart, and belongs to this

    def _merge(self) -> None:
        for part in self.parts:
            part._merge()
            self.pixels += part.pixels
            self.seconds += part.seconds
            self.began = min(self.began, part.began)
            self.spans += part.spans
            for item, seconds in part.times.items():
                self.enter(item, seconds)
            for steps, size in part.traffic.items():
                self.traffic[steps] = self.traffic.get(steps, 0) + size
