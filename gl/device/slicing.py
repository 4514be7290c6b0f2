"""Cuts a pass into submissions of bounded time, so that no watchdog fires and other work can interleave."""

import time
from collections.abc import Callable, Hashable
from typing import Protocol, TypeVar

from ..work import Work
from .context import Device
from .ledger import COMPILE
from .timing import MIN_TAPS, Meter

SLICE = 0.02  # seconds: far from any driver's watchdog, and short enough for a window to draw in between
# Invocations in the slices of a pass whose cost is unknown. A slow GPU gets through the first of them long
# before its watchdog fires, and a fast one needs the last to show its speed.
_FIRST_PROBE, _FULL_PROBE, _SOFTWARE_PROBE = 2**13, 2**20, 2**15
_GROWTH = 8  # from one of those slices to the next, at most
_FLUSH = 1e-4  # seconds of work that are worth starting at once, while Python prepares the next


class _Counted(Protocol):
    runs: int


P = TypeVar("P", bound=_Counted)


class Slicer:
    def __init__(self, device: Device, meter: Meter) -> None:
        self.first_runs = 0  # of any program
        self.tally: dict[Hashable, float] | None = None  # if set, it counts the taps done, by cost key
        self._device, self._meter = device, meter
        self._queued = 0.0  # the likely seconds of work that nothing has waited for
        self._started = 0.0  # of those, what the driver has been told to begin

    def run(
        self,
        label: str,
        cost_key: Hashable,
        count: int,
        invocations: int,
        taps: float,
        program: Callable[[], P],
        fit: Callable[[int, int], int],
        submit: Callable[[P, int, int], None],
    ) -> Work[None]:
        """Works through `count` items, such as rows. Each has `invocations`, and each of those costs `taps`.

        `fit(first, affordable)` says how many items to take next, at least one. `submit(program, first,
        items)` must set all the state that it needs, since other work may run between two slices.
        """
        meter, software, done = self._meter, self._device.info.software, 0
        probe = max(_SOFTWARE_PROBE, int(2 * MIN_TAPS / taps)) if software else _FIRST_PROBE
        while done < count:
            current, known, cost = program(), meter.knows(cost_key), meter.cost(cost_key, taps)
            affordable = int(SLICE / cost) if known else min(int(SLICE / cost), probe)
            # A driver compiles during the first run, which is therefore as short as can be.
            first_run = not current.runs
            items = min(count - done, fit(done, 0 if first_run else affordable // invocations))
            size = items * invocations
            done += items
            if first_run:
                self._run_first(label, current, submit, done - items, items)
            elif not (known or software) and done < count and probe < _FULL_PROBE:
                seconds = self._clocked(label, current, submit, done - items, items)
                probe = max(probe, int(size * min(_GROWTH, SLICE / seconds)))
                if seconds > SLICE / 2:  # long enough to tell
                    probe = int(size * SLICE / seconds)
                    meter.learn(cost_key, size * taps, seconds)
            else:
                with meter.timing(label, cost_key, size * taps):
                    submit(current, done - items, items)
                self._queued += cost * size
            current.runs += 1
            if self.tally is not None:
                self.tally[cost_key] = self.tally.get(cost_key, 0) + size * taps
            if software or self._queued > SLICE or (not known and (done < count or size * taps >= MIN_TAPS)):
                self.wait()
                yield
            elif self._queued > self._started + _FLUSH:
                self._device.flush()
                self._started = self._queued

    def wait(self) -> None:
        """Returns when the device has finished."""
        self._device.wait()
        self._meter.poll(finished=True)
        self._queued = self._started = 0.0

    def _run_first(
        self, label: str, program: P, submit: Callable[[P, int, int], None], first: int, items: int
    ) -> None:
        self.wait()
        with self._meter.spending(COMPILE, label):
            submit(program, first, items)
            self._device.wait()
        self.first_runs += 1

    def _clocked(
        self, label: str, program: P, submit: Callable[[P, int, int], None], first: int, items: int
    ) -> float:
        """Seconds by the host's clock. Nothing is learnt: so small a slice may leave most of a GPU idle."""
        self.wait()
        start = time.perf_counter()
        with self._meter.timing(label):
            submit(program, first, items)
        self.wait()
        return max(time.perf_counter() - start, 1e-6)
