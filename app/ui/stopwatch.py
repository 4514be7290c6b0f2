"""Times a real window, for `floatscope bench --window` and the benchmarks."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakSet

from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

from floatscope.gl import FloatscopeError, Frame, Patch, Settings, UsageError

from ..data.dataset import Content
from ..data.inputs import NO_INPUTS, Inputs
from ..recipe import Recipe
from .application import application
from .controls.basic import Slider
from .document import subject_of
from .window import MainWindow

_MOVE_MS = 4  # between a mouse's reports


@dataclass(frozen=True)
class Drag:
    """What reached the screen while a slider moved. A picture is new if it is of other values."""

    pictures_per_second: float  # new and exact
    longest_gap: float  # seconds without a new picture, be it a preview, while one was due


@contextmanager
def opened(
    dataset: Content, recipe: Recipe, settings: Settings, inputs: Inputs = NO_INPUTS, layer: int = 0
) -> Iterator[MainWindow]:
    qt = application()
    window = MainWindow(settings)
    window.opening.inputs.show(inputs)
    window.opening.show(dataset, recipe, layer)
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


def dragged(
    window: MainWindow, step: int, parameter: str, seconds: float = 2.0, span: tuple[float, float] = (0, 1)
) -> Drag:
    """As `slider_dragged`, for a parameter on the card of the step at this position."""
    control = window.chain.cards[step].controls.get(parameter)
    slider = control.findChild(Slider) if control else None
    if slider is None:
        raise UsageError(f"{window.chain.cards[step].stage.name} has no slider for '{parameter}'.")
    return slider_dragged(window, slider, seconds, span)


def slider_dragged(
    window: MainWindow, slider: Slider, seconds: float = 2.0, span: tuple[float, float] = (0, 1)
) -> Drag:
    """Moves the mouse to and fro, a pixel every 4 ms, between these shares of the slider's length.

    As with a real mouse, a window that is busy gets only the latest position. The drag is undone afterwards.
    """
    run_until(window, window.is_settled)
    shown = window.document.shown
    left, right = (round(share * (slider.width() - 1)) for share in span)
    times: list[float] = []
    exact: list[float] = []
    counted = True  # the values on screen have had their exact picture

    def note(frame: Frame) -> None:
        nonlocal shown, counted
        if (recipe := subject_of(frame).recipe) != shown:
            shown, counted = recipe, False
            times.append(time.perf_counter())
        if frame.exact and not counted:
            counted = True
            exact.append(time.perf_counter())

    def place(elapsed: float) -> QPointF:
        length = max(1, right - left)
        travelled = int(elapsed * 1000 / _MOVE_MS) % (2 * length)
        return QPointF(left + length - abs(travelled - length), slider.height() / 2)

    def moved() -> None:
        """At the slider's ends, and between whole numbers, a move asks for no new picture."""
        if window.document.shown == shown:
            times.append(time.perf_counter())

    start, end = _drag(window, slider, place, note, seconds, moved)
    return Drag(len(exact) / (end - start), max(b - a for a, b in pairwise([start, *times, end])))


def orbited(window: MainWindow, seconds: float = 2.0) -> Drag:
    """Drags a surface round and round, and up and down. Every new picture counts, be it a preview."""
    run_until(window, window.is_settled)
    shown, canvas, times = window.document.shown, window.canvas, list[float]()

    def note(frame: Frame) -> None:
        nonlocal shown
        if (recipe := subject_of(frame).recipe) != shown:
            shown = recipe
            times.append(time.perf_counter())

    def place(elapsed: float) -> QPointF:
        return QPointF(canvas.width() / 2 + 600 * elapsed, canvas.height() / 2 + 90 * math.sin(3 * elapsed))

    start, end = _drag(window, canvas, place, note, seconds)
    return Drag(len(times) / (end - start), max(b - a for a, b in pairwise([start, *times, end])))


def _drag(
    window: MainWindow,
    widget: QWidget,
    place: Callable[[float], QPointF],
    note: Callable[[Frame], None],
    seconds: float,
    moved: Callable[[], None] = lambda: None,
) -> tuple[float, float]:
    """When it began and when it ended. `note` gets each frame that is presented meanwhile, and `moved` is
    called after each move."""
    before = window.document.shown

    def send(kind: QEvent.Type = QEvent.Type.MouseMove) -> None:
        _send_mouse(widget, kind, place(time.perf_counter() - start))

    mouse = QTimer(window, interval=_MOVE_MS, timerType=Qt.TimerType.PreciseTimer)
    mouse.timeout.connect(send)
    mouse.timeout.connect(moved)
    window.canvas.presented.connect(note)
    start = time.perf_counter()
    try:
        send(QEvent.Type.MouseButtonPress)
        mouse.start()
        run_until(window, lambda: time.perf_counter() > start + seconds)
        end = time.perf_counter()
    finally:
        mouse.stop()
        mouse.deleteLater()
        window.canvas.presented.disconnect(note)
        send(QEvent.Type.MouseButtonRelease)
    if window.document.shown != before:
        window.document.undo()
    return start, end


def _send_mouse(widget: QWidget, kind: QEvent.Type, point: QPointF) -> None:
    none, left = Qt.MouseButton.NoButton, Qt.MouseButton.LeftButton
    changed = none if kind == QEvent.Type.MouseMove else left
    held = none if kind == QEvent.Type.MouseButtonRelease else left
    keys = Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(widget, QMouseEvent(kind, point, widget.mapToGlobal(point), changed, held, keys))


def _mean_interval(window: MainWindow, times: list[float], seconds: float) -> float:
    """Empties `times`, and runs the window while a slot of the caller's fills it for at least `seconds`."""
    times.clear()
    run_until(window, lambda: len(times) > 3 and times[-1] - times[0] > seconds)
    return (times[-1] - times[0]) / (len(times) - 1)
