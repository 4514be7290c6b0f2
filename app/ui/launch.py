"""Opens the window: for the command line, and for `floatscope.view`."""

import atexit
import signal
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEvent, QEventLoop, QSocketNotifier, QThread, QTimer
from PySide6.QtGui import QOpenGLContext
from PySide6.QtWidgets import QApplication

from floatscope.gl import FloatscopeError, Settings, is_driver_busy

from ..data.dataset import Content
from ..data.inputs import NO_INPUTS, Inputs
from ..formats.access.atomic import replacing
from ..formats.failures import explaining
from ..recipe import Recipe, compose
from ..run.frame_log import FrameLog
from .application import application
from .files.shelf import Opener
from .scripted.local import LocalLink
from .window import MainWindow

_open_windows: set[MainWindow] = set()  # a window outlives its handle
_own_application = False  # it was made for a script's window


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
        (window.opening.open_each if screenshot else window.opening.offer)(
            openers, recipe or compose(None, ()), layer
        )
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


def opened(
    dataset: Content,
    recipe: Recipe,
    settings: Settings,
    inputs: Inputs = NO_INPUTS,
    log: FrameLog | None = None,
) -> LocalLink:
    """Shows a window for a script."""
    global _own_application
    _own_application |= QApplication.instance() is None
    window = _new_window(settings, log)
    window.opening.inputs.show(inputs)
    window.opening.show(dataset, recipe)
    window.show()
    return LocalLink(window, inputs, partial(_attend, window))


def is_looping() -> bool:
    return QApplication.instance() is not None and QThread.currentThread().loopLevel() > 0


def is_hosted() -> bool:
    """Whether the program has a Qt application of its own, in which a window can live."""
    fits = (
        isinstance(QApplication.instance(), QApplication) and QOpenGLContext.globalShareContext() is not None
    )
    return fits and (is_looping() or not _own_application)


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
