"""The recent frames, and the figures that come from them. Times are in seconds, by `time.perf_counter`."""

import statistics
from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from floatscope.gl import Positions, Step

from ...run.frame_times import PHASES, PRESENT, FrameTimes

KEPT = 1000  # frames
_WINDOW = 1.0  # over which rates and phases are taken
# Events that make a rate. One change alone can give two computed frames, and a few more paintings.
_LEAST, _LEAST_ALONE = 3, 5
_RUNS = 31  # of a step, for its median


class Spread(NamedTuple):
    """Of the frames that are kept."""

    frames: int
    median: float
    p95: float
    p99: float
    low: float  # the "1% low": frames a second over the hundredth of them that were longest awaited


class _Runs(NamedTuple):
    chain: tuple[Step, ...]
    seconds: deque[float]
    passes: dict[str, float]  # of the last


class History:
    def __init__(self) -> None:
        self.frames = deque[FrameTimes](maxlen=KEPT)  # those that were computed
        self.delay: float | None = None  # from the last change to its first picture
        self._paintings = deque[float](maxlen=KEPT)  # of any frame, also for a pan
        self._runs: dict[Positions, _Runs] = {}
        self._uncounted = deque[FrameTimes](maxlen=KEPT)  # in `_runs`: many at once cost far less each

    def add(self, frame: FrameTimes) -> None:
        self.frames.append(frame)
        if not frame.computed.preview:
            self._uncounted.append(frame)

    def _count(self, frame: FrameTimes) -> None:
        chain = frame.computed.steps
        for steps, seconds in frame.steps.items():
            runs = self._runs.get(steps)
            if runs is None or runs.chain is not chain:
                self._runs = {one: old for one, old in self._runs.items() if set(one).isdisjoint(steps)}
                runs = self._runs[steps] = _Runs(chain, deque(maxlen=_RUNS), {})
            runs.seconds.append(seconds)
            if passes := frame.passes(steps):
                self._runs[steps] = runs._replace(passes=passes)

    def add_painting(self, now: float) -> None:
        self._paintings.append(now)

    def restart(self) -> None:
        """The steps keep their times until they run again."""
        self.frames.clear()
        self._paintings.clear()

    def computed_rate(self, now: float, continuous: bool) -> float | None:
        """Frames a second. In continuous mode a frame may take any time, and one that is late lowers it."""
        latest = self.latest()
        if not (continuous and latest and latest[-1].computed.continuous):
            return _rate([frame.work.finished for frame in latest], now, _LEAST)
        seconds, late = statistics.fmean(frame.interval for frame in latest), now - latest[-1].work.finished
        return 1 / (late if late > max(_WINDOW, seconds) else seconds)

    def shown_rate(self, now: float, continuous: bool) -> float | None:
        """Paintings a second. In continuous mode there is one for each frame, at least."""
        computed = self.computed_rate(now, continuous)
        rate = _rate(self._paintings, now, _LEAST if computed else _LEAST_ALONE)
        return computed if continuous and rate is None else rate

    def latest(self) -> list[FrameTimes]:
        """The last frame, and those of the second before it."""
        since = self.frames[-1].work.finished - _WINDOW if self.frames else 0
        return list(takewhile(lambda frame: frame.work.finished > since, reversed(self.frames)))[::-1]

    def typical(self) -> list[FrameTimes]:
        """Those that stand for the present: the latest in continuous mode, and else the last alone."""
        latest = self.latest()
        return latest if latest and latest[-1].computed.continuous else latest[-1:]

    def phases(self) -> dict[str, float]:
        """Means of the typical frames. PRESENT is missing where none of them has reached the screen."""
        frames = self.typical()
        if not frames:
            return {}
        means = {phase: statistics.fmean(frame.phases[phase] for frame in frames) for phase in PHASES}
        shown = [frame.present for frame in frames if frame.present is not None]
        return means | ({PRESENT: statistics.fmean(shown)} if shown else {})

    def spread(self) -> Spread | None:
        if not self.frames:
            return None
        median, p95, p99 = np.percentile([frame.work.seconds for frame in self.frames], (50, 95, 99)).tolist()
        slowest = sorted(frame.interval for frame in self.frames)[-max(1, len(self.frames) // 100) :]
        return Spread(len(self.frames), median, p95, p99, 1 / statistics.fmean(slowest))

    def step_times(self, chain: Sequence[Step]) -> dict[Positions, float]:
        """What the steps of this chain took when they last ran at full resolution, cached since or not."""

        def stands(position: int, then: Sequence[Step]) -> bool:
            step = chain[position] if position < len(chain) else None
            return step is not None and not step.bypass and step.stage == then[position].stage

        while self._uncounted:
            self._count(self._uncounted.popleft())
        return {
            steps: statistics.median(runs.seconds)
            for steps, runs in sorted(self._runs.items())
            if all(stands(position, runs.chain) for position in steps)
        }

    def pass_times(self, steps: Positions) -> dict[str, float]:
        """For a key of `step_times`: its last run, as `FrameTimes.passes` gives it."""
        return self._runs[steps].passes


def _rate(times: Sequence[float], now: float, least: int) -> float | None:
    """Of what has happened in the last second."""
    recent = list(takewhile(lambda time: time > now - _WINDOW, reversed(times)))
    return (len(recent) - 1) / (recent[0] - recent[-1]) if len(recent) >= least else None
