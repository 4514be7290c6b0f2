"""Cuts a pass into submissions of bounded time, so that no watchdog fires and other work can interleave."""

from collections.abc import Callable, Hashable
from typing import Protocol, TypeVar

from ..work import Work
from .context import Device
from .timing import MIN_TAPS, Meter

SLICE = 0.02  # seconds: far from any driver's watchdog, and short enough for a window to draw in between
PROBE = 2**15  # invocations in the first slice of a pass whose cost is unknown; a GPU gets 32 times as many
_FLUSH = 1e-4  # seconds of work that are worth starting at once, while Python prepares the next


class _Counted(Protocol):
    runs: int


P = TypeVar("P", bound=_Counted)


class Slicer:
    def __init__(self, device: Device, meter: Meter) -> None:
        self.first_runs = 0  # of any program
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
        while done < count:
            current, known, cost = program(), meter.knows(cost_key), meter.cost(cost_key, taps)
            affordable = int(SLICE / cost)
            if not known:
                affordable = min(affordable, max(PROBE * (1 if software else 32), int(2 * MIN_TAPS / taps)))
            # A driver compiles during the first run, so its time is left out of the average. llvmpipe takes
            # long for that.
            first_run = not current.runs
            items = min(count - done, fit(done, 0 if software and first_run else affordable // invocations))
            with meter.timing(label, cost_key, 0 if first_run else items * invocations * taps):
                submit(current, done, items)
            current.runs += 1
            self.first_runs += first_run
            done += items
            self._queued += cost * items * invocations
            if software or self._queued > SLICE or (not known and done < count):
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
