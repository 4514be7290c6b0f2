"""Spreads the cases over several processes, and stops them on time.

Nearly all the time goes into compiling, much of which a driver does under one lock for each process.
Processes also let the report name the case at which a driver crashed or hung.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from floatscope.gl import Progress, context

from ..run.processor import no_progress
from . import cases
from .report import Report

SECONDS = 55.0  # which with starting and stopping make a minute
_HUNG = 0.6  # of that time; a case that is cut short after so much of it has failed
_MOST_PROCESSES = 6  # each holds a context, and some hundred megabytes
_MARK = "self-test: "  # before each of a worker's answers, since drivers print too


def run(progress: Progress = no_progress, seconds: float = SECONDS, only: Sequence[str] = ()) -> Report:
    """`progress` cancels by raising. `only` are the subjects to test, by default all."""
    chosen = [index for index, (case, _) in enumerate(cases.load()) if not only or case.subject in only]
    subjects: dict[str, list[int]] = {}
    for index in chosen:
        subjects.setdefault(cases.load()[index][0].subject, []).append(index)
    report, waiting, start = Report(chosen), deque(subjects.values()), time.monotonic()
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, len(subjects))
    workers = [_Worker(report, waiting, _HUNG * seconds) for _ in range(count)]
    with ThreadPoolExecutor(count, thread_name_prefix="floatscope-self-test") as threads:
        futures = [threads.submit(worker.work) for worker in workers]
        try:
            while wait(futures, 0.1).not_done and (spent := time.monotonic() - start) < seconds:
                progress(max(len(report.faults) / len(chosen), spent / seconds))
        finally:
            for worker in workers:
                worker.stop()
    for future in futures:
        future.result()
    report.seconds = time.monotonic() - start
    return report


def tell(**answer: object) -> None:
    """From a worker's process."""
    print(f"\n{_MARK}{json.dumps(answer)}", flush=True)


class _Worker:
    """Takes subjects and runs their essential cases, and when none is left, their further ones by rank."""

    def __init__(self, report: Report, waiting: deque[list[int]], hung: float) -> None:
        self._report, self._waiting, self._hung = report, waiting, hung
        self._own: list[tuple[int, int]] = []  # ranks and numbers of cases
        self._process: subprocess.Popen[str] | None = None
        self._lock, self._stopped = threading.Lock(), False

    def work(self) -> None:
        try:
            while (index := self._next()) is not None and (self._process or self._start()):
                self._run(index)
        finally:
            self._end()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()

    def _next(self) -> int | None:
        with suppress(IndexError):
            while not self._own or self._own[0][0]:
                further = [(cases.load()[index][0].rank, index) for index in self._waiting.popleft()]
                self._own = sorted(self._own + further)
        return self._own.pop(0)[1] if self._own and not self._stopped else None

    def _start(self) -> bool:
        with self._lock:
            if self._stopped:
                return False
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                encoding="ascii",
                errors="replace",
            )
        answer = self._answer()
        if "device" in answer:
            self._report.device = context.DeviceInfo(**answer["device"])
        elif not self._stopped:
            self._report.problem = answer["fault"]
        return "device" in answer

    def _run(self, index: int) -> None:
        assert self._process
        assert self._process.stdin
        start = time.monotonic()
        with suppress(OSError):  # it has ended, which the answer will say
            print(index, file=self._process.stdin, flush=True)
        answer = self._answer()
        if not (self._stopped and self._process is None):
            self._report.faults[index] = answer["fault"]
        elif (spent := time.monotonic() - start) > self._hung:
            self._report.faults[index] = f"no answer in {spent:.0f} s"

    def _answer(self) -> dict[str, Any]:
        assert self._process
        for line in self._process.stdout or ():
            if line.startswith(_MARK) and line.endswith("\n"):
                return dict(json.loads(line.removeprefix(_MARK)))
        status = self._process.wait()
        self._end()
        return {"fault": f"the process crashed, with status {status}"}

    def _end(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
