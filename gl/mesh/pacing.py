"""Cuts a pass over a list into submissions of bounded time."""

import time
from collections.abc import Callable, Hashable

from ..device.passes import SLICE
from ..runtime.engine import Engine
from ..work import Work
from .store import Store

LABEL = "mesh"
_LEAST_TAPS = 2**17  # in a slice: the meter learns nothing from less


class Pacer:
    """Serves one drawing. Other work may run at each yield, so `submit` must set all the state it needs."""

    def __init__(self, engine: Engine, store: Store) -> None:
        self._engine, self._warm = engine, store.warm
        self._queued = 0.0  # the likely seconds of work that nothing has waited for
        self._since = time.perf_counter()

    def run(
        self, pace: Hashable, items: range, taps: int, most: int, submit: Callable[[int, int], None]
    ) -> Work[None]:
        """Calls `submit(start, stop)` for at most `most` items at a time. Each costs about `taps`."""
        meter, start = self._engine.meter, items.start
        while start < items.stop:
            count = max(_LEAST_TAPS // taps, int(SLICE / meter.cost(pace, taps)))
            stop = min(items.stop, start + min(most, count))
            # A program is compiled during its first run, whose time must teach nothing.
            with meter.timing(LABEL, pace, (stop - start) * taps * (pace in self._warm)):
                submit(start, stop)
            self._warm.add(pace)
            self._queued += meter.cost(pace, (stop - start) * taps)
            start = stop
            if max(self._queued, time.perf_counter() - self._since) > SLICE:
                self._engine.backend.wait()
                yield
                self._queued, self._since = 0.0, time.perf_counter()
