"""Records computed frames: as CSV, or as a trace in Chrome's JSON format, which Perfetto opens."""

import csv
import io
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from floatscope.gl import COMPUTE, Computed, Engine, FloatscopeError, Step, UsageError, Work

from ..formats.failures import explaining
from ..formats.text.cells import as_text
from .frame_times import PHASES, PRESENT, FrameTimes, engine_title
from .processor import Processor

_COLUMNS = (
    *("time_s", "frame_ms", *(f"{phase}_ms" for phase in (*PHASES, PRESENT)), "delay_ms"),
    *("pixels", "preview", "gpu_memory_mib", "steps_ms"),
)
_TRACKS = ("frames", "host", "device", "screen")
_FRAMES, _HOST, _DEVICE, _SCREEN = range(1, 5)
_SIGNATURE = 15  # characters at the start of a file that show it to be one of these
_BACKLOG = 0.25  # seconds for which rows may wait to be written


class FrameLog:
    """It starts the file at once, and holds it open only while it writes. Raises FloatscopeError."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.frames = Path(path).absolute(), 0
        if self.path.suffix.lower() not in (".csv", ".json"):
            raise UsageError(f"A frame log is a .csv file, or a .json file for a trace, and not {path}.")
        self.is_trace = self.path.suffix.lower() == ".json"
        self._began = self._written = time.perf_counter()
        self._ends = dict.fromkeys((_FRAMES, _SCREEN), self._began)  # of the last slice on each track
        self._waiting: list[FrameTimes] = []  # many at once cost far less each
        self._closed = False
        head = (_trace_head() if self.is_trace else _row(_COLUMNS)).encode()
        with explaining("write", Path(path)):
            if self.path.is_file():
                with self.path.open("rb") as file:
                    if file.read(_SIGNATURE) not in (b"", head[:_SIGNATURE]):
                        raise FloatscopeError("it exists, and is not a frame log. Choose another name")
            with suppress(OSError):  # writing says what is wrong with the folder
                self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_bytes(head)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, frame: FrameTimes) -> None:
        if frame.work.finished < self._began:
            return
        self.frames += 1
        self._waiting.append(frame)
        if time.perf_counter() > self._written + _BACKLOG:
            self.flush()

    def flush(self, end: str = "") -> None:
        frames, self._waiting, self._written = self._waiting, [], time.perf_counter()
        if text := "".join(map(self._text, frames)) + end:
            with explaining("write", self.path), self.path.open("ab") as file:
                file.write(text.encode(errors="replace"))

    def close(self) -> None:
        """A trace's closing bracket is optional, so one that a crash has cut short opens too."""
        if not self._closed:
            self._closed = True
            self.flush("]\n" * self.is_trace)

    def _text(self, frame: FrameTimes) -> str:
        return f",\n{json.dumps([*self._events(frame)])[1:-1]}" if self.is_trace else _row(self._cells(frame))

    def _cells(self, frame: FrameTimes) -> list[object]:
        work, computed = frame.work, frame.computed
        times = (work.seconds, *frame.phases.values(), frame.present, frame.delay)
        lines = "; ".join(f"{title}={seconds * 1e3:.4f}" for title, seconds in frame.lines.items())
        return [
            f"{work.finished - self._began:.6f}",
            *("" if seconds is None else f"{seconds * 1e3:.4f}" for seconds in times),
            *(work.pixels, int(computed.preview), f"{computed.memory / 2**20:.1f}"),
            as_text(lines),
        ]

    def _events(self, frame: FrameTimes) -> Iterator[dict[str, Any]]:
        work, computed = frame.work, frame.computed
        whole = self._after_last(
            _FRAMES, "preview" if computed.preview else "frame", work.began, work.finished
        )
        yield whole | {"args": {"frame_ms": work.seconds * 1e3, "pixels": work.pixels}}
        for item, start, seconds in work.spans:
            if start >= self._began:
                title = frame.title(item.steps)
                on_device = item.phase == COMPUTE
                name = (title or f"({engine_title(item)})") if on_device else f"{item.phase} {title}".strip()
                event = self._slice(_DEVICE if on_device else _HOST, name, start, start + seconds)
                yield event | {"cat": item.phase, "args": {"pass": item.label}}
        if frame.presented is not None:
            delay = {} if frame.delay is None else {"delay_ms": frame.delay * 1e3}
            yield self._after_last(_SCREEN, PRESENT, work.finished, frame.presented) | {"args": delay}
        counter = {"ph": "C", "pid": 1, "ts": self._clock(work.finished)}
        yield counter | {"name": "frame time", "args": {"ms": work.seconds * 1e3}}
        yield counter | {"name": "GPU memory", "args": {"MiB": computed.memory / 2**20}}

    def _after_last(self, track: int, name: str, start: float, end: float) -> dict[str, Any]:
        """Slices on one track must not overlap, though frames can."""
        start = max(start, self._ends[track])
        self._ends[track] = end = max(start, end)
        return self._slice(track, name, start, end)

    def _slice(self, track: int, name: str, start: float, end: float) -> dict[str, Any]:
        first, last = self._clock(start), self._clock(end)
        return {"name": name, "ph": "X", "pid": 1, "tid": track, "ts": first, "dur": last - first}

    def _clock(self, moment: float) -> int:
        return round((moment - self._began) * 1e6)


def beside(
    path: str | os.PathLike[str] | None, files: Iterable[Path]
) -> AbstractContextManager[FrameLog | None]:
    """The log that is asked for, if any, of work that reads or writes these files."""
    if path is None:
        return nullcontext()
    if os.path.realpath(path) in map(os.path.realpath, files):
        raise UsageError(f"{path} is an input or an output. Give the frame log a name of its own.")
    return FrameLog(path)


@contextmanager
def as_one_frame(log: FrameLog | None, processor: Processor, steps: Sequence[Step]) -> Iterator[None]:
    """Logs what an engine without a window does meanwhile, by the wall clock."""
    if log is None:
        yield
        return

    def measure(engine: Engine, *, detailed: bool) -> Work[Computed]:
        yield from ()
        engine.slicer.wait()
        engine.meter.detailed, work, pool = detailed, engine.meter.measure(), engine.pool
        return Computed(work, tuple(steps), False, False, work.began, pool.allocated, pool.budget)

    processor.thread.submit(partial(measure, detailed=log.is_trace)).result()
    try:
        yield
    finally:
        end = processor.thread.submit(
            partial(measure, detailed=False)
        )  # after a failure, nothing waits for it
    log.add(FrameTimes(end.result(), len(steps)))
    log.flush()


def _row(cells: Sequence[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def _trace_head() -> str:
    events: list[dict[str, Any]] = [
        {"cat": "floatscope", "name": "process_name", "args": {"name": "Floatscope"}}
    ]
    for track, name in enumerate(_TRACKS, 1):
        events.append({"name": "thread_name", "tid": track, "args": {"name": name}})
    return "[" + ",\n".join(json.dumps(event | {"ph": "M", "pid": 1}) for event in events)
