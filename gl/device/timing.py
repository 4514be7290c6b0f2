"""Times the work on the device and on the host, and learns from that what work will cost."""

import ctypes
import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..work import T, Work
from . import bindings
from .context import Device
from .ledger import COMPUTE, Item, Ledger, Measurement, Positions, Span

MIN_TAPS = 100_000  # less work than this says more about latency than about speed


class _Timed(NamedTuple):
    ledger: Ledger
    item: Item
    cost_key: Hashable
    taps: float
    submitted: float


class Meter:
    """Work is counted in taps, roughly reads of a texel. Times are averaged under a cost key, which stands
    for passes whose taps cost the same. They also go into the current ledger.

    A GPU's own timer is used once it has given more than 0, which OpenGL allows it never to do. Until then,
    and on software GL, each submission is waited for and timed by the host's clock.
    """

    def __init__(self, device: Device) -> None:
        self.pixels = 0  # that the current ledger has yet to be told of
        self.ledger = Ledger()
        self.steps: Positions = ()  # whose work is being done
        self.phase = COMPUTE  # what the engine's thread is in; other threads may look
        self.detailed = False  # ledgers also get each span, and the traffic
        self._device = device
        self._prior = 2e-9 if device.info.software else 2e-12  # seconds a tap
        self._brief = 2e-3 if device.info.software else 1e-3  # seconds
        self._rates: dict[Hashable, float] = {}
        self._has_timer = False
        self._pending: deque[tuple[int, _Timed]] = deque()
        self._spare: list[int] = []
        self._timed = _Timed(self.ledger, Item(COMPUTE, (), ""), None, 0, 0)
        self._on_host = 0.0  # seconds in `spending` since the last `timing` began
        self._device_free = 0.0  # when the last span on the device ended
        self._switched = time.perf_counter()

    def knows(self, cost_key: Hashable) -> bool:
        return cost_key in self._rates

    def cost(self, cost_key: Hashable, taps: float) -> float:
        return taps * self._rates.get(cost_key, self._prior)

    def booking(self, ledger: Ledger, work: Work[T]) -> Work[T]:
        """Books `work` to `ledger`, and nothing of what runs between its slices."""
        try:
            while True:
                outer = self._switch(ledger)
                try:
                    next(work)
                except StopIteration as done:
                    result: T = done.value
                    return result
                finally:
                    self._switch(outer)
                yield
        finally:
            work.close()

    @contextmanager
    def spending(self, phase: str, label: str = "") -> Iterator[None]:
        """Times a block on the host. It must not yield. A block inside it counts as part of it."""
        if self.phase != COMPUTE:
            yield
            return
        self.phase, start = phase, time.perf_counter()
        try:
            yield
        finally:
            self.phase, seconds = COMPUTE, time.perf_counter() - start
            self._on_host += seconds
            self._enter(self.ledger, Item(phase, self.steps, label), start, seconds)

    def timing(self, label: str, cost_key: Hashable = None, taps: float = 0) -> "Meter":
        """A `with` block times what is submitted inside. It must not yield, nor hold another.

        With a GPU's timer the figure arrives later, and nothing waits for it.
        """
        self._on_host = 0.0
        item = Item(COMPUTE, self.steps, label)
        self._timed = _Timed(self.ledger, item, cost_key, taps, time.perf_counter())
        return self

    def __enter__(self) -> None:
        if self._device.info.software:
            return
        if not self._has_timer:
            self._device.wait()  # earlier work is no part of this
            self.poll(finished=True)
            self._timed = self._timed._replace(submitted=time.perf_counter())
        elif len(self._pending) > 256:
            self.poll()
        query = self._spare.pop() if self._spare else self._device.gl.create("Queries")
        self._pending.append((query, self._timed))
        self._device.gl.BeginQuery(bindings.TIME_ELAPSED, query)

    def __exit__(self, failure: object, *_: object) -> None:
        if not self._device.info.software:
            self._device.gl.EndQuery(bindings.TIME_ELAPSED)
        if self._has_timer or failure is not None:
            return
        self._device.wait()
        seconds = time.perf_counter() - self._timed.submitted - self._on_host
        self.poll(finished=True)
        if not self._has_timer:
            self._record(self._timed, seconds)

    def poll(self, *, finished: bool = False) -> None:
        """Takes in the timings that are ready, which they all are where the device has `finished`."""
        if not self._pending:
            return
        ask, value = self._device.gl.GetQueryObjectui64v, ctypes.c_uint64()
        address = ctypes.byref(value)
        while self._pending:
            query, timed = self._pending[0]
            if not finished:
                ask(query, bindings.QUERY_RESULT_AVAILABLE, address)
                if not value.value:
                    break
            ask(query, bindings.QUERY_RESULT, address)
            self._spare.append(self._pending.popleft()[0])
            self._has_timer = value.value > 0
            if self._has_timer:
                self._record(timed, value.value * 1e-9)

    def measure(self, seconds: float | None = None) -> Measurement:
        """Closes the current ledger. Wait for the device first, or its last timings go into the next."""
        self.poll()
        return self._switch(self.ledger).close(seconds)

    def close(self) -> None:
        for query in (*self._spare, *(entry[0] for entry in self._pending)):
            self._device.gl.delete("Queries", query)

    def learn(self, cost_key: Hashable, taps: float, seconds: float) -> None:
        """Also for work that no one `timing` can span, because it yields."""
        # A GPU's timer is not misled by a busy host, so by that even a few taps can be seen to be slow.
        slow = self._has_timer and taps and seconds > self._brief and cost_key not in self._rates
        if taps >= MIN_TAPS or slow:
            rate = max(seconds, 1e-7) / taps
            before = self._rates.pop(cost_key, rate)
            # A short run is mostly launch latency, so it may lower the average cost but never raise it.
            self._rates[cost_key] = min(before, rate) if seconds < self._brief else (before * rate) ** 0.5
            if len(self._rates) > 1000:
                del self._rates[next(iter(self._rates))]

    def _switch(self, ledger: Ledger) -> Ledger:
        before, now = self.ledger, time.perf_counter()
        before.seconds += now - self._switched
        before.pixels += self.pixels
        self.ledger, self.pixels, self._switched = ledger, 0, now
        return before

    def _record(self, timed: _Timed, seconds: float) -> None:
        start = timed.submitted
        if self.detailed:  # the timer does not say when a pass ran: after the one before, and before now
            start = max(start, min(self._device_free, time.perf_counter() - seconds))
            self._device_free = start + seconds
        self._enter(timed.ledger, timed.item, start, seconds)
        self.learn(timed.cost_key, timed.taps, seconds)

    def _enter(self, ledger: Ledger, item: Item, start: float, seconds: float) -> None:
        ledger.enter(item, seconds)
        if self.detailed:
            ledger.spans.append(Span(item, start, seconds))
