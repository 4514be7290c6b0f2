"""The widget that shows the engine's frames, and that the user zooms and pans."""

import math

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

from floatscope.gl.chain import SOURCE
from floatscope.gl.frame import Frame
from floatscope.gl.geometry import Region
from floatscope.gl.screen import Screen
from floatscope.ui import gl_context
from floatscope.ui.renderer import Renderer
from floatscope.ui.viewport import Viewport

_NOTCH = 2**0.25  # the zoom for one notch of the wheel


class Canvas(QOpenGLWidget):
    """It paints only when the frame or the view has changed. Points are in the widget's own coordinates."""

    hovered = Signal(object)  # (column, row), or None off the image
    view_changed = Signal()
    presented = Signal(object)  # the Frame, each time that a painting of it has reached the screen

    def __init__(self, renderer: Renderer, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.frame: Frame | None = None
        self._renderer, self._viewport = renderer, Viewport()
        self._screen: Screen | None = None
        self._painted: Frame | None = None
        self._grip: QPointF | None = None
        self._background = (0.08, 0.085, 0.1)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        renderer.frame_ready.connect(self._show)
        self.frameSwapped.connect(self._swapped)

    @property
    def zoom(self) -> float:
        """Device pixels for each of the image's."""
        return self._viewport.zoom

    def fit(self) -> None:
        self._look(self._viewport.fit())

    def actual_size(self) -> None:
        self.zoom_by(1 / self.zoom)

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        point = (
            QPointF(self.width(), self.height()) / 2 if around is None else around
        ) * self.devicePixelRatioF()
        zoom = self.zoom * factor
        zoom = 2.0 ** round(math.log2(zoom)) if abs(math.log2(zoom) - round(math.log2(zoom))) < 1e-6 else zoom
        self._look(self._viewport.zoomed(zoom, point.x(), point.y()))

    def visible_region(self) -> Region:
        return self._viewport.view.region

    def to_image(self, point: QPointF) -> QPointF:
        """(column, row), where a pixel's centre is at a half."""
        point = point * self.devicePixelRatioF()
        return QPointF(*self._viewport.to_image(point.x(), point.y()))

    def from_image(self, point: QPointF) -> QPointF:
        return QPointF(*self._viewport.from_image(point.x(), point.y())) / self.devicePixelRatioF()

    def set_background(self, colour: QColor) -> None:
        self._background = (colour.redF(), colour.greenF(), colour.blueF())
        self.update()

    def initializeGL(self) -> None:
        self._screen = Screen(gl_context.wrap(self.context()))
        self.context().aboutToBeDestroyed.connect(self._release)

    def resizeGL(self, width: int, height: int) -> None:
        size = self.size() * self.devicePixelRatioF()  # rounded as Qt rounds the framebuffer's
        self._look(self._viewport.resized((max(1, size.width()), max(1, size.height()))))

    def paintGL(self) -> None:
        if self._screen:
            if self.frame:
                self._renderer.take(self.frame)
            self._screen.draw(
                self.defaultFramebufferObject(), self.frame, self._viewport.placement, self._background
            )
            self._painted = self.frame

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(max(0.1, 1 + event.value()), event.position())
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_NOTCH ** (event.angleDelta().y() / 120), event.position())
        self._hover(event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._grip = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            step, self._grip = (event.position() - self._grip) * self.devicePixelRatioF(), event.position()
            self._look(self._viewport.panned(step.x(), step.y()))
        self._hover(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None
        self.setCursor(Qt.CursorShape.CrossCursor)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _hover(self, position: QPointF) -> None:
        half = (
            0.5 / self.devicePixelRatioF()
        )  # the screen pixel under the pointer shows what lies at its centre
        point = self.to_image(position + QPointF(half, half))
        column, row = math.floor(point.x()), math.floor(point.y())
        inside = self.frame and 0 <= column < self.frame.extent.width and 0 <= row < self.frame.extent.height
        self.hovered.emit((column, row) if inside else None)

    def _show(self, frame: Frame) -> None:
        self.frame = frame
        image, bottom_up = (
            (frame.extent.width, frame.extent.height),
            frame.request.sources[SOURCE].ground.bottom_up,
        )
        if (image, bottom_up) != (self._viewport.image, self._viewport.bottom_up):
            self._look(Viewport(self._viewport.screen, image, bottom_up).fit())
        self.update()

    def _look(self, viewport: Viewport) -> None:
        if viewport != self._viewport:
            self._viewport = viewport
            self._renderer.look(viewport.view)
            self.update()
            self.view_changed.emit()

    def _swapped(self) -> None:
        # The window also swaps when only another widget has changed.
        painted, self._painted = self._painted, None
        if painted:
            self.presented.emit(painted)

    def _release(self) -> None:
        if self._screen:
            self.makeCurrent()
            self._screen.close()
            self._screen = None
            self.doneCurrent()
