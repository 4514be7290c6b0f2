"""The widget that shows the engine's frames, and that the user zooms and pans."""

import math
from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QNativeGestureEvent, QPainter, QWheelEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

from floatscope.gl import FloatscopeError, Frame, Region, ResetError, Screen

from ..bridge import gl_context
from ..bridge.renderer import Renderer
from ..controls.basic import Slider
from ..document import Subject, subject_of
from .sheet import Sheet
from .viewport import Picture, Viewport, whole_zoom

_NOTCH = 2**0.25  # the zoom for one notch of the wheel


class Orbit(Protocol):
    """Moves the camera of a surface."""

    def fit(self) -> None: ...
    def zoom_by(self, factor: float, around: QPointF | None) -> None: ...
    def centre_on(self, column: int, row: int) -> None: ...


class Canvas(QOpenGLWidget):
    """It paints only when the frame or the view has changed. Points are in the widget's own coordinates."""

    hovered = Signal(object)  # (column, row), or None off the image
    view_changed = Signal()
    magnified = Signal()  # `magnification` has changed with the frame
    presented = Signal(object)  # the Frame, each time that a painting of it has reached the screen

    def __init__(self, renderer: Renderer, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.frame: Frame | None = None
        self.drawings: list[Callable[[QPainter], QRectF]] = []  # over the picture; each says where it drew
        self.before_share = 0.0  # of the width, from the left, that shows another frame
        self.before: Frame | None = None
        self.orbit: Orbit | None = None  # it takes over while the frame is of a surface
        self._sheet = Sheet()
        self._renderer, self._viewport = renderer, Viewport()
        self._screen: Screen | None = None
        self._fault: FloatscopeError | None = None  # why it has no screen
        self._painted: Frame | None = None
        self._grip: QPointF | None = None
        self._background = (0.08, 0.085, 0.1)
        self._speck = QWidget(self)  # invisible, for `_paint_now`
        self._speck.setGeometry(0, 0, 1, 1)
        self._speck.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        renderer.frame_ready.connect(self._show)
        renderer.resets.canvas = self
        renderer.resets.noticed.connect(self._forget_screen)
        self.aboutToCompose.connect(self._composing)
        self.frameSwapped.connect(self._swapped)

    @property
    def zoom(self) -> float:
        """Device pixels for each of the image's; of an oblong pixel, for its shorter side."""
        return self._viewport.zoom

    @property
    def magnification(self) -> float:
        """The zoom; of a surface, at the point that is looked at."""
        return self.frame.surface.camera.magnification if self.frame and self.frame.surface else self.zoom

    @property
    def _orbit(self) -> Orbit | None:
        return self.orbit if self.frame and self.frame.surface else None

    @property
    def pixel_sides(self) -> tuple[float, float]:
        """A pixel's width and height, in the widget's units."""
        across, down = self._viewport.placement.zooms
        return across / self.devicePixelRatioF(), down / self.devicePixelRatioF()

    def fit(self) -> None:
        if self._orbit:
            self._orbit.fit()
        else:
            self._look(self._viewport.fit())

    def actual_size(self) -> None:
        self.zoom_by(1 / self.magnification)

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        if self._orbit:
            self._orbit.zoom_by(factor, around)
            return
        point = (
            QPointF(self.width(), self.height()) / 2 if around is None else around
        ) * self.devicePixelRatioF()
        self._look(self._viewport.zoomed(whole_zoom(self.zoom * factor), point.x(), point.y()))

    def centre_on(self, column: int, row: int) -> None:
        """At actual size, if it was further out."""
        self.zoom_by(max(1, 1 / self.magnification))
        if self._orbit:
            self._orbit.centre_on(column, row)
            return
        x, y = self._viewport.from_image(column + 0.5, row + 0.5)
        self._look(self._viewport.panned(self._viewport.screen[0] / 2 - x, self._viewport.screen[1] / 2 - y))

    def show_before(self, frame: Frame | None, share: float) -> None:
        share = share if frame else 0.0
        if (frame, share) != (self.before, self.before_share):
            self._sheet.stale |= share != self.before_share
            self.before, self.before_share = frame, share
            self.update()

    def redraw(self) -> None:
        """Says that a drawing has changed."""
        self._sheet.stale = True
        self.update()

    def pixel_at(self, point: QPointF) -> tuple[int, int]:
        """(column, row), also off the image. A screen pixel shows what lies at its centre."""
        half = 0.5 / self.devicePixelRatioF()
        point = self.to_image(point + QPointF(half, half))
        return math.floor(point.x()), math.floor(point.y())

    def holds(self, column: int, row: int) -> bool:
        return bool(
            self.frame and 0 <= column < self.frame.extent.width and 0 <= row < self.frame.extent.height
        )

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
        try:
            self._screen, self._fault = Screen(gl_context.wrap(self.context())), None
        except FloatscopeError as error:
            self._fault = error
            self._tell_fault()
            return
        self._sheet.stale = True
        self.context().aboutToBeDestroyed.connect(self._release)

    def resizeGL(self, width: int, height: int) -> None:
        self._match_framebuffer()

    def paintGL(self) -> None:
        try:
            self._draw()
        except ResetError:
            self._renderer.resets.noticed.emit()

    def _draw(self) -> None:
        if self._screen and self.context().isValid():
            place = self._viewport.placement
            if self._sheet.stale:
                self._screen.lay_over(*self._sheet.drawn(self, self._viewport.screen, self.drawings), place)
            split = round(self.before_share * place.width)
            self._screen.draw(
                self.defaultFramebufferObject(), self.frame, place, self._background, self.before, split
            )
            self._painted = self.frame
            if self.frame and self.frame.request.continuous:  # nothing else is painted, so it need not wait
                self._renderer.take(self.frame)

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(max(0.1, 1 + event.value()), event.position())
            return True
        handled = super().event(event)
        if event.type() == QEvent.Type.DevicePixelRatioChange and self._screen:
            self._match_framebuffer()  # Qt has made a new one for another screen, and calls no `resizeGL`
        return handled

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

    def _match_framebuffer(self) -> None:
        size = self.size() * self.devicePixelRatioF()  # rounded as Qt rounds the framebuffer's
        self._look(self._viewport.resized((max(1, size.width()), max(1, size.height()))))

    def _hover(self, position: QPointF) -> None:
        if not self._orbit:
            column, row = self.pixel_at(position)
            self.hovered.emit((column, row) if self.holds(column, row) else None)

    def _show(self, frame: Frame) -> None:
        before, magnification, self.frame = self.frame, self.magnification, frame
        if self.magnification != magnification:
            self.magnified.emit()
        if (picture := Picture.of(frame.descriptor)) != self._viewport.picture:
            self._look(self._following(picture, subject_of(before) if before else None, subject_of(frame)))
        if frame.request.continuous and not Slider.dragged():
            self.update()  # the quicker way, where nothing else changes
        else:
            self._paint_now()

    def _following(self, picture: Picture, before: Subject | None, now: Subject) -> Viewport:
        viewport = self._viewport
        if before and before.raster is now.raster:
            return viewport.regridded(picture)
        turned = before and before.dataset is now.dataset  # a mesh
        alike = picture.size == viewport.picture.size and picture.bottom_up == viewport.picture.bottom_up
        return viewport.reframed(picture) if turned or alike else Viewport(viewport.screen, picture).fit()

    def _paint_now(self) -> None:
        """Draws at once, and has Qt present the canvas as it is by repainting one pixel over it.

        Where another widget has changed too, as a slider has, `update` would have Qt clear the canvas's whole
        area in software and upload it, which takes as long as all the rest of a frame.
        """
        if self._screen and self.isVisible():
            self.makeCurrent()
            self.paintGL()
            self._speck.update()
        else:
            self.update()
            self._tell_fault()

    def _tell_fault(self) -> None:
        """After the others have taken the frame, since a frame withdraws any earlier failure."""
        if fault := self._fault:
            QTimer.singleShot(0, self, lambda: self._renderer.failed.emit(fault))

    def _look(self, viewport: Viewport) -> None:
        if viewport != self._viewport:
            self._viewport = viewport
            self._renderer.look(viewport.view)
            self.redraw()
            self.view_changed.emit()

    def _composing(self) -> None:
        if self._screen and not self.context().isValid():  # Qt has had notice of a reset
            self._renderer.resets.noticed.emit()
        if self._painted:  # only now that all is painted, or the engine's Python would hold up this thread's
            self._renderer.take(self._painted)

    def _swapped(self) -> None:
        # The window also swaps when only another widget has changed.
        painted, self._painted = self._painted, None
        if painted:
            self.presented.emit(painted)

    def _forget_screen(self) -> None:
        """All that it held went with the reset, and its context can no longer be made current."""
        self._screen = None

    def _release(self) -> None:
        if self._screen:
            self.makeCurrent()
            self._screen.close()
            self._screen = None
            self.doneCurrent()
