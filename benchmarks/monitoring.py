"""Times the window's continuous mode with the monitor cut off, and with each part of it at work.

The picture has the same size in all. Rounds alternate, and the figures are their medians. The clock wavers
by more than the monitor costs, so it also gives the processor time of the window's thread, where that works.

    python benchmarks/monitoring.py [--size 4096] [--rounds 7] [--seconds 2]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from floatscope.bench import rasters
from floatscope.data.dataset import from_array
from floatscope.gl.settings import Settings
from floatscope.recipe import load_recipe
from floatscope.run.frame_log import FrameLog
from floatscope.ui import stopwatch
from floatscope.ui.window import MainWindow

MODES = ("no monitor", "chip", "chip and CSV", "chip and trace", "chip and panel")


@contextmanager
def monitored(window: MainWindow, mode: str, folder: Path) -> Iterator[None]:
    monitor = window.monitor
    monitor.show_chip(mode != "no monitor")
    monitor.panel.set_open("panel" in mode)
    if suffix := {"CSV": "csv", "trace": "json"}.get(mode.split()[-1]):
        monitor.recording.start(FrameLog(folder / f"frames.{suffix}"))
    links = [
        (window.renderer.frame_ready, monitor._note_frame),
        (window.canvas.presented, monitor._note_presented),
    ]
    if cut := mode == "no monitor":
        monitor._looking.blockSignals(True)
        for signal, slot in links:
            signal.disconnect(slot)
    yield
    if cut:
        window.renderer.live.computed.clear()
        monitor._looking.blockSignals(False)
        for signal, slot in links:
            signal.connect(slot)
    monitor.recording.stop()


def frames(window: MainWindow, seconds: float) -> tuple[float, float]:
    """A frame's seconds by the clock, and of this thread's processor time."""
    moments: list[tuple[float, float]] = []

    def note() -> None:
        moments.append((time.perf_counter(), time.thread_time()))

    window.canvas.presented.connect(note)
    stopwatch.run_until(window, lambda: len(moments) > 4 and moments[-1][0] - moments[2][0] > seconds)
    window.canvas.presented.disconnect(note)
    clock, processor = (
        (last - first) / (len(moments) - 3) for first, last in zip(moments[2], moments[-1], strict=True)
    )
    return clock, processor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    times: dict[str, list[tuple[float, float]]] = {mode: [] for mode in MODES}
    dataset = from_array(rasters.terrain(options.size)[0])
    with (
        tempfile.TemporaryDirectory() as folder,
        stopwatch.opened(dataset, load_recipe("relief"), Settings()) as window,
    ):
        stopwatch.continuous_frame_seconds(window, options.seconds)  # while kernels compile
        window.document.set_continuous(True)
        for mode in MODES * options.rounds:
            with monitored(window, mode, Path(folder)):
                times[mode].append(frames(window, options.seconds))
        print(f"relief at {options.size}² on {window.renderer.device.name}")
    bare = np.array(times[MODES[0]])
    print(f"{MODES[0]:>16}: {1e3 * np.median(bare[:, 0]):.2f} ms a frame")
    for mode in MODES[1:]:
        added = (times[mode] - bare) / bare[:, :1]  # against the same round, since the machine's pace drifts
        clock, thread = (
            "{1:+.1%} (quartiles {0:+.1%} and {2:+.1%})".format(*np.percentile(column, (25, 50, 75)))
            for column in added.T
        )
        print(f"{mode:>16}: {clock} by the clock; {thread} in the window's thread")


if __name__ == "__main__":
    main()
