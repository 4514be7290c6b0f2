"""Times the work on the device, and learns from that what work will cost."""

import ctypes
import time
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass

from . import bindings
from .context import Device

MIN_TAPS = 100_000  # less work than this says more about latency than about speed


@dataclass(frozen=True)
class Measurement:
    """The work done since the last measurement."""

    pixels: int  # that went through the stages; a result from the cache counts for nothing
    seconds: float  # that the engine's thread spent
    passes: tuple[tuple[str, float], ...]  # seconds on the device, by label


class Meter:
    """Work is counted in taps, roughly reads of a texel. Times are averaged under a cost key, which stands
    for passes whose taps cost the same."""

    def __init__(self, device: Device) -> None:
        self.pixels = 0
        self._device = device
        self._prior = 2e-9 if device.info.software else 2e-12  # seconds a tap
        self._brief = 2e-3 if device.info.software else 1e-3  # seconds
        self._rates: dict[Hashable, float] = {}
        self._pending: deque[tuple[int, str, Hashable, float]] = deque()
        self._spare: list[int] = []
        self._times: dict[str, float] = {}
        self._subject: tuple[str, Hashable, float] = ("", None, 0)
        self._since = 0.0

    def knows(self, cost_key: Hashable) -> bool:
        return cost_key in self._rates

    def cost(self, cost_key: Hashable, taps: float) -> float:
        return taps * self._rates.get(cost_key, self._prior)

    def timing(self, label: str, cost_key: Hashable = None, taps: float = 0) -> "Meter":
        """A `with` block times what is submitted inside. It must not yield, nor hold another.

        On a GPU the figure arrives later, and nothing waits for it.
        """
        self._subject = label, cost_key, taps
        return self

    def __enter__(self) -> None:
        if self._device.info.software:
            self._since = time.perf_counter()
            return
        if len(self._pending) > 256:
            self.poll()
        query = self._spare.pop() if self._spare else self._device.gl.create("Queries")
        self._pending.append((query, *self._subject))
        self._device.gl.BeginQuery(bindings.TIME_ELAPSED, query)

    def __exit__(self, failure: object, *_: object) -> None:
        if not self._device.info.software:
            self._device.gl.EndQuery(bindings.TIME_ELAPSED)
        elif failure is None:
            self._device.wait()
            self._record(*self._subject, time.perf_counter() - self._since)

    def poll(self, *, finished: bool = False) -> None:
        """Takes in the timings that are ready, which they all are where the device has `finished`."""
        ask, value = self._device.gl.GetQueryObjectui64v, ctypes.c_uint64()
        address = ctypes.byref(value)
        while self._pending:
            query, label, cost_key, taps = self._pending[0]
            if not finished:
                ask(query, bindings.QUERY_RESULT_AVAILABLE, address)
                if not value.value:
                    break
            ask(query, bindings.QUERY_RESULT, address)
            self._spare.append(self._pending.popleft()[0])
            self._record(label, cost_key, taps, value.value * 1e-9)

    def measure(self, seconds: float) -> Measurement:
        self.poll()
        measurement = Measurement(self.pixels, seconds, tuple(self._times.items()))
        self.pixels, self._times = 0, {}
        return measurement

    def close(self) -> None:
        for query in (*self._spare, *(entry[0] for entry in self._pending)):
            self._device.gl.delete("Queries", query)

    def _record(self, label: str, cost_key: Hashable, taps: float, seconds: float) -> None:
        self._times[label] = self._times.get(label, 0.0) + seconds
        self.learn(cost_key, taps, seconds)

    def learn(self, cost_key: Hashable, taps: float, seconds: float) -> None:
        """Also for work that no one `timing` can span, because it yields."""
        if taps >= MIN_TAPS:
            rate = max(seconds, 1e-7) / taps
            before = self._rates.pop(cost_key, rate)
            # A short run is mostly launch latency, so it may lower the average cost but never raise it.
            self._rates[cost_key] = min(before, rate) if seconds < self._brief else (before * rate) ** 0.5
            if len(self._rates) > 1000:
                del self._rates[next(iter(self._rates))]
