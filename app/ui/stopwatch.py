"""Times a real window, for `floatscope bench --window` and the benchmarks."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

from PySide6.QtCore import QEvent, QEventLoop, QTimer

from floatscope.gl import FloatscopeError, Frame, Patch, Settings

from ..data.dataset import Content
from ..recipe import Recipe
from .application import application
from .window import MainWindow


@contextmanager
def opened(dataset: Content, recipe: Recipe, settings: Settings) -> Iterator[MainWindow]:
    qt = application()
    window = MainWindow(settings)
    window.opening.show(dataset, recipe)
    window.show()
    try:
        yield window
    finally:
        window.close()
        window.deleteLater()
        qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def run_until(window: MainWindow, done: Callable[[], bool]) -> None:
    """Runs the event loop. Raises what the window's engine raises meanwhile."""
    failures: list[FloatscopeError] = []

    def fail(error: FloatscopeError) -> None:
        failures.append(error)

    loop = QEventLoop()
    poll = QTimer(loop, interval=10)
    poll.timeout.connect(lambda: loop.quit() if failures or done() else None)
    poll.start()
    window.renderer.failed.connect(fail)
    loop.exec()
    poll.stop()
    poll.timeout.disconnect()  # or its slot keeps the loop, and whatever `done` refers to, alive
    window.renderer.failed.disconnect(fail)
    if failures:
        raise failures[0]


def continuous_frame_seconds(window: MainWindow, seconds: float = 1.5) -> float:
    """The mean time from one presented frame to the next, where each was computed afresh."""
    times: list[float] = []
    seen = WeakSet[Patch]()

    def note(frame: Frame) -> None:
        if frame.exact and frame.request.continuous and frame.overview not in seen:
            seen.add(frame.overview)
            times.append(time.perf_counter())

    run_until(window, window.is_settled)
    window.canvas.presented.connect(note)
    window.document.set_continuous(True)
    _mean_interval(window, times, seconds)  # while kernels compile
    interval = _mean_interval(window, times, seconds)
    window.document.set_continuous(False)
    window.canvas.presented.disconnect(note)
    return interval


def redraw_seconds(window: MainWindow, seconds: float = 1.0) -> float:
    """The same where nothing is computed: what Qt and the display allow."""
    times: list[float] = []

    def again(_: Frame) -> None:
        times.append(time.perf_counter())
        window.canvas.update()

    run_until(window, window.is_settled)
    window.canvas.presented.connect(again)
    window.canvas.update()
    interval = _mean_interval(window, times, seconds)
    window.canvas.presented.disconnect(again)
    return interval


def _mean_interval(window: MainWindow, times: list[float], seconds: float) -> float:
    """Empties `times`, and runs the window while a slot of the caller's fills it for at least `seconds`."""
    times.clear()
    run_until(window, lambda: len(times) > 3 and times[-1] - times[0] > seconds)
    return (times[-1] - times[0]) / (len(times) - 1)
