"""Brings windows back after a reset of the GPU, which ends every context that they and their engines have."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar
from weakref import WeakSet

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal, qInstallMessageHandler
from PySide6.QtGui import QOpenGLContext, QSurface, QSurfaceFormat, QWindow
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from floatscope.gl import Engine, FloatscopeError, Live, Pair, Request, ResetError

from .mailbox import Mailbox

NOTICE = QSurfaceFormat.FormatOption.ResetNotification

_MOST = 3  # resets in a row; Windows gives up on a driver after five in a minute
_CALM = 600.0  # seconds without a reset, after which a finished picture ends a row of them
_PATIENCE = 20.0  # seconds that an engine waits for the UI thread
_WINDOW_CHANGE = QEvent.Type(215)  # WindowChangeInternal, which has an OpenGL widget make a new context


def keep_notice_if_shared() -> None:
    """Stops asking for notice of resets unless every context will get it: those that share must agree.

    Qt composes a window in a context with that window's actual format, from which EGL drops the option.
    Call it before the first window is made.
    """
    format, shared = QSurfaceFormat.defaultFormat(), QOpenGLContext.globalShareContext()
    if shared is None or not format.testOption(NOTICE):
        return
    if shared.isValid() and shared.format().testOption(NOTICE) and _windows_keep_notice():
        return
    format.setOption(NOTICE, False)
    with _quietly():
        QSurfaceFormat.setDefaultFormat(format)
    shared.setFormat(format)
    shared.create()


def _windows_keep_notice() -> bool:
    window = QWindow()
    window.setSurfaceType(QSurface.SurfaceType.OpenGLSurface)
    window.create()
    kept = window.format().testOption(NOTICE)
    window.destroy()
    return kept


class Resets(QObject):
    """The `Recovery` of one window's engine, and its `Resident`, which holds back a request that keeps
    resetting the GPU. Its signals arrive on the UI thread."""

    noticed = Signal()  # the engine must abandon its context, and the canvas must forget its own
    renewed = Signal()  # there are new contexts, which the canvas does not have yet
    failed = Signal(object)  # ResetError
    told = Signal(str)

    _all: ClassVar["WeakSet[Resets]"] = WeakSet()

    def __init__(self, result: Live, source: Live, parent: QObject) -> None:
        super().__init__(parent)
        self._result, self._pair = result, Pair(result, source)
        self._refused: Request | None = None
        self.canvas: QOpenGLWidget | None = None
        self._mailbox, self._ready = Mailbox(self), threading.Event()
        self._is_renewed = False  # for another window's engine, which noticed the reset first
        self._closed = False
        self._count, self._last = 0, 0.0
        self._all.add(self)

    def step(self, engine: Engine) -> float | None:
        return None if self._refused and self._refused is self._result.request else self._pair.step(engine)

    def close(self) -> None:
        self._pair.close()

    def prepare(self) -> None:
        self._ready.clear()
        self._mailbox.post(self._recover)
        if not (self._closed or self._ready.wait(_PATIENCE)):
            raise FloatscopeError("The window is not answering.")

    def fail(self, error: FloatscopeError) -> None:
        self._mailbox.post(self.failed.emit, error)

    def note_finished(self) -> None:
        if self._count and time.monotonic() > self._last + _CALM:
            self._count = 0

    def stop(self) -> None:
        self._closed = True
        self._all.discard(self)
        self._mailbox.close()
        self._ready.set()

    def _recover(self) -> None:
        """While the engine waits, without a context."""
        try:
            if not self._is_renewed:
                self._renew_all()
            self._is_renewed, self._count, self._last = False, self._count + 1, time.monotonic()
            if self._count < _MOST:
                self.told.emit("The driver has reset the GPU. Nothing is lost")
            else:
                message = (
                    f"The driver has reset the GPU {self._count} times, so the picture is not computed again "
                    "until you change something. A stage may loop for too long."
                )
                self._refused = self._result.request
                self.failed.emit(ResetError(message))
        finally:
            self._ready.set()

    def _renew_all(self) -> None:
        """All windows share with one context, so they start afresh together."""
        everyone = [one for one in self._all if isValid(one)]
        for one in everyone:
            one.noticed.emit()
            one._is_renewed = True
        restores = [_take_down(one.canvas) for one in everyone if one.canvas]
        QOpenGLContext.globalShareContext().create()
        self.renewed.emit()
        for restore in restores:
            restore()


@contextmanager
def _quietly() -> Iterator[None]:
    """Qt warns of any change to how contexts share, once it has made the first."""
    handler = qInstallMessageHandler(lambda *_: None)
    try:
        yield
    finally:
        qInstallMessageHandler(handler)


def _take_down(canvas: QOpenGLWidget) -> Callable[[], None]:
    """Ends the contexts of a canvas and of its window. What it returns shows the same widgets again.

    Qt has no call for this. Where contexts share, it counts on keeping them for good.
    """
    window, sharing = canvas.window(), Qt.ApplicationAttribute.AA_ShareOpenGLContexts
    shown, focus, place = window.isVisible(), window.focusWidget(), window.saveGeometry()
    window.hide()
    with _quietly():
        window.destroy()  # first, or the canvas would at once share with the window's old context again
        QCoreApplication.setAttribute(sharing, False)
        QCoreApplication.sendEvent(canvas, QEvent(_WINDOW_CHANGE))
        QCoreApplication.setAttribute(sharing, True)

    def restore() -> None:
        window.restoreGeometry(place)
        window.setVisible(shown)
        for child in window.findChildren(QWidget):
            if child.isWindow() and child.isVisible():  # a dialog, or a floating panel
                child.raise_()
        if focus:
            focus.setFocus()

    return restore
