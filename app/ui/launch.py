"""Opens the window: for the command line, and for `floatscope.view`."""

import atexit
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEvent, QEventLoop, QSocketNotifier, QThread, QTimer
from PySide6.QtWidgets import QApplication

from floatscope.gl import FloatscopeError, Settings, is_driver_busy

from ..data.dataset import Content
from ..data.inputs import NO_INPUTS, Inputs
from ..formats.access.atomic import replacing
from ..formats.failures import explaining
from ..recipe import Recipe
from ..run.frame_log import FrameLog
from .application import application
from .files.shelf import Opener
from .viewer import Viewer
from .window import MainWindow

__all__ = ["Viewer", "run", "view"]

_open_windows: set[MainWindow] = set()  # a window outlives its handle


def run(
    *,
    openers: Sequence[Opener],
    recipe: Recipe | None,
    settings: Settings,
    layer: int = 0,
    screenshot: Path | None = None,
    inputs: Mapping[str, Opener] | None = None,
    log: FrameLog | None = None,
) -> int:
    """Returns the exit status once the window has closed. No opener gives the generated terrain.

    With `screenshot` it saves the window and returns; a failure is then raised as FloatscopeError, not shown.
    """
    opened = {name: (one, one()) for name, one in (inputs or {}).items()}  # before a step can miss one
    window = _new_window(settings, log, attended=screenshot is None)
    window.opening.inputs.take(opened)
    if openers:
        (window.opening.open_each if screenshot else window.opening.offer)(openers, recipe or Recipe(), layer)
    else:
        window.opening.open_sample("Terrain", recipe)
    window.show()
    try:
        if screenshot:
            _photograph(window, screenshot)
        else:
            _wait(window, QEventLoop())
    finally:
        _dispose(window)
    return 0


def view(
    dataset: Content,
    recipe: Recipe,
    settings: Settings,
    block: bool | None = None,
    inputs: Inputs = NO_INPUTS,
    log: FrameLog | None = None,
) -> Viewer:
    """By default it blocks in a script, and returns at once in IPython or where Qt's loop already runs."""
    if threading.current_thread() is not threading.main_thread():
        raise FloatscopeError("A window can be opened only from the main thread.")
    window = _new_window(settings, log)
    window.opening.inputs.show(inputs)
    window.opening.show(dataset, recipe)
    window.show()
    served = not block and (QThread.currentThread().loopLevel() > 0 or _serve_from_ipython())
    viewer = Viewer(window, partial(_attend, window))
    if block or (block is None and not served):
        viewer.wait()
    return viewer


def _attend(window: MainWindow) -> None:
    try:
        _wait(window, QEventLoop())
    finally:
        _dispose(window)


def _new_window(settings: Settings, log: FrameLog | None = None, attended: bool = True) -> MainWindow:
    application()
    window = MainWindow(settings)
    if log:
        window.monitor.recording.start(log)
    if attended:
        window.session.resume()
        window.faults.watch()
    _open_windows.add(window)
    window.closed.connect(lambda: _forget(window))
    return window


def _forget(window: MainWindow) -> None:
    if is_driver_busy():  # deleting its GL context would wait for NVIDIA's compiler
        QTimer.singleShot(500, window, partial(_forget, window))
        return
    _open_windows.discard(window)
    window.deleteLater()


def _dispose(window: MainWindow) -> None:
    """Deletes the window now, while its GL context can still be released in good order, if it can be."""
    if not window.is_closed:
        window.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@atexit.register
def _close_all() -> None:
    for window in list(_open_windows):
        _dispose(window)
    for window in _open_windows:  # the driver is still busy, so Python must not delete them either
        shiboken6.invalidate(window)


def _serve_from_ipython() -> bool:
    """Has IPython or Jupyter run Qt's loop between inputs. False where neither is running."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return False
    if not str(getattr(shell, "active_eventloop", "")).startswith("qt"):
        shell.enable_gui("qt")
    return True


def _wait(window: MainWindow, loop: QEventLoop) -> None:
    """Until the window closes or the loop is told to quit. Ctrl+C raises KeyboardInterrupt."""
    window.closed.connect(loop.quit)
    with _interruptible(loop):
        loop.exec()


@contextmanager
def _interruptible(loop: QEventLoop) -> Iterator[None]:
    """Python handles a signal only while it runs. A socket wakes it, where a timer would cost idle CPU."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        loop.quit()

    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: receiver.recv(64))
        old_descriptor = signal.set_wakeup_fd(sender.fileno())
        old_handler = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, old_handler)
            signal.set_wakeup_fd(old_descriptor)
            notifier.setEnabled(False)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _photograph(window: MainWindow, path: Path) -> None:
    failures: list[FloatscopeError] = []
    loop = QEventLoop()

    def fail(error: FloatscopeError, *_: object) -> None:
        failures.append(error)
        loop.quit()

    window.opening.failed.connect(fail)
    window.renderer.failed.connect(fail)
    poll = QTimer(loop, interval=20)
    poll.timeout.connect(lambda: loop.quit() if window.is_settled() else None)
    poll.start()
    _wait(window, loop)
    poll.stop()
    if failures:
        raise failures[0]
    if window.is_closed:
        raise FloatscopeError("The window was closed before its picture was ready.")
    window.flush()
    with explaining("write", path), replacing(path) as temporary:
        if not window.grab().save(str(temporary), path.suffix[1:].upper() or "PNG"):
            raise FloatscopeError("a screenshot needs a writable folder, and a name ending in .png or .jpg")
