"""OpenGL contexts that Qt makes, as devices of the engine."""

import atexit
import itertools
import sys

import shiboken6
from PySide6 import QtCore
from PySide6.QtCore import QCoreApplication, QEvent, QLibraryInfo, QObject, Qt, QVersionNumber
from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext, QSurfaceFormat
from PySide6.QtWidgets import QWidget

from floatscope.gl import Device, FloatscopeError, gpus, is_driver_busy

from . import resets, sharing

_ADVICE = (
    "Update the graphics driver. On Linux, Mesa's software one serves: apt-get install libgl1 libgl1-mesa-dri"
)


@atexit.register  # later than PySide's own handler, so it runs before that
def _leave_qt_alone() -> None:
    """Deleting the application would unload the driver under a thread that is still inside it."""
    if is_driver_busy() and (application := QCoreApplication.instance()):
        atexit.unregister(vars(QtCore)["__moduleShutdown"])
        shiboken6.invalidate(application)


def prepare() -> None:
    """Call this before the application is made."""
    gpus.prefer_fast()
    format = QSurfaceFormat()
    format.setOption(resets.NOTICE, sys.platform != "darwin")  # until resets.keep_notice_if_shared
    format.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    format.setVersion(4, 1 if sys.platform == "darwin" else 3)  # NVIDIA gives no more than is asked for
    format.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    QSurfaceFormat.setDefaultFormat(format)
    if QCoreApplication.instance() is None:
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)


def _share_context() -> QOpenGLContext:
    """The context with which all others share, made anew with OpenGL 4.1 if the driver has refused 4.3.

    Qt steps down by itself under GLX and on Windows, but not under EGL, as on Wayland.
    """
    shared = QOpenGLContext.globalShareContext()
    if shared is None:
        raise FloatscopeError(
            "This program started Qt without shared OpenGL contexts. "
            "Set Qt.AA_ShareOpenGLContexts before making the QApplication, "
            "or open Floatscope's window first."
        )
    if not shared.isValid():
        format = QSurfaceFormat.defaultFormat()
        format.setVersion(4, 1)
        QSurfaceFormat.setDefaultFormat(format)
        shared.setFormat(format)
        shared.create()
    return shared


def present_apart(widget: QWidget) -> None:
    """Gives an OpenGL widget a surface of its own on X11. Call it once the widget is in its layout.

    Qt then presents only that widget for a new frame, and does not present it for a change in a panel. Before
    6.8 it would compose the whole window with OpenGL all the same.
    """
    if QGuiApplication.platformName() != "xcb" or QLibraryInfo.version() < QVersionNumber(6, 8):
        return
    alone = Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings
    before = QCoreApplication.testAttribute(alone)  # the application may be another program's
    QCoreApplication.setAttribute(alone)
    widget.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
    widget.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
    QCoreApplication.setAttribute(alone, before)
    _Repainter(widget.window())


class _Repainter(QObject):
    """Beside such a surface Qt does not restore what a menu or a dialog has covered of the window. That shows
    where no compositor keeps it, as over VNC."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Expose:
            self._window.update()
        elif event.type() == QEvent.Type.Show and isinstance(watched, QWidget):  # it has a handle by now
            watched.windowHandle().installEventFilter(self)
        return False


def wrap(context: QOpenGLContext) -> Device:
    """`context` must be current. Raises FloatscopeError if it could not draw the engine's textures."""
    sharing.check(context)
    return Device(lambda name: int(context.getProcAddress(name.encode()) or 0))


class SharedContext:
    """Made on the UI thread. `connect` then gives another thread a context that shares with every window."""

    def __init__(self, owner: QObject) -> None:
        """The surfaces go with `owner`: Python's collector might destroy them on another thread."""
        self._shared = _share_context()
        self._surfaces = [QOffscreenSurface(), QOffscreenSurface()]  # for the engine, and for its compiler
        for surface in self._surfaces:
            surface.setParent(owner)
            surface.create()
        self._unused = itertools.cycle(self._surfaces)
        self.mark()

    def mark(self) -> None:
        """Leaves the mark that `connect` and `wrap` look for. Call it again once shared objects are lost."""
        context = self._current(self._surfaces[0])
        sharing.leave_mark(context)
        context.doneCurrent()
        shiboken6.delete(context)

    def leave(self) -> None:
        """Has the surfaces outlive their owner, for a thread that is held up in the driver."""
        for surface in self._surfaces:
            surface.setParent(QCoreApplication.instance())

    def connect(self) -> Device:
        contexts = [self._current(next(self._unused))]
        try:
            sharing.check(contexts[0])
        except FloatscopeError:
            shiboken6.delete(contexts.pop())
            raise
        # The context is destroyed by the thread that made it, as Qt requires.
        return Device(
            lambda name: int(contexts[0].getProcAddress(name.encode()) or 0),
            lambda: contexts.pop().doneCurrent(),
        )

    def _current(self, surface: QOffscreenSurface) -> QOpenGLContext:
        context = QOpenGLContext()
        context.setShareContext(self._shared)
        if not (context.create() and context.makeCurrent(surface) and context.format().version() >= (4, 1)):
            raise FloatscopeError(f"This display offers no OpenGL 4.1. {_ADVICE}")
        return context
