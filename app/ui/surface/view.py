"""Switches between the flat picture and the surface, and moves the camera with the mouse."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from floatscope.gl import RESULT, Array, Part, Region, Surface, SurfaceCamera, SurfacePicture, Vector

from ...run.processor import Processor
from ..bridge.inquiry import Check, Inquiry
from ..canvas.widget import Canvas
from ..controls import digits
from ..document import Document

_DEGREES = 0.3  # of orbit, for a drag of one of the widget's units


class Hit(NamedTuple):
    point: Vector  # in the camera's world
    pixel: tuple[int, int]
    height: str  # that pixel's exact value


class SurfaceView(QObject):
    """Left drags orbit, and middle or Shift drags pan. The canvas hands on its zooming and fitting."""

    switched = Signal(bool)
    height_found = Signal(str)  # under the pointer; empty off the surface

    def __init__(self, document: Document, canvas: Canvas, processor: Processor) -> None:
        super().__init__(canvas)
        self._document, self._canvas, self._processor = document, canvas, processor
        self._was_active = False
        self._put_away: tuple[object, Surface] = (None, Surface())  # with the dataset that it was set for
        self._pointer: QPointF | None = None
        self._grip: QPointF | None = None
        self._held: Vector | None = None  # the point of the world that a pan moves; None in an orbit
        self._picking: Inquiry[Hit | None] = Inquiry(self)
        self._picking.changed.connect(self._tell_hit)
        canvas.orbit = self
        canvas.installEventFilter(self)
        canvas.presented.connect(self._pick)
        document.recipe_changed.connect(self._note_switch)

    @property
    def active(self) -> bool:
        return self._document.recipe.surface is not None

    def set_active(self, active: bool) -> None:
        """The camera is kept for the next time."""
        document = self._document
        if document.recipe.surface and not active:
            self._put_away = document.dataset, document.recipe.surface
            document.edit(replace(document.recipe, surface=None))
        elif active and not self.active:
            dataset, surface = self._put_away
            surface = surface if dataset is document.dataset else surface.for_other_data()
            known = surface.heights in (*document.inputs, *(step.name for step in document.recipe.steps))
            kept = surface if known or surface.heights == RESULT else replace(surface, heights="")
            document.edit(replace(document.recipe, surface=kept))

    def turn(self, azimuth: float, tilt: float) -> None:
        if camera := self._camera():
            self._move(camera.orbited(azimuth, tilt))

    def fit(self) -> None:
        if surface := self._document.recipe.surface:
            self._move(surface.fitted())

    def zoom_by(self, factor: float, around: QPointF | None) -> None:
        if camera := self._camera():
            zoomed = camera.zoomed(factor, self._under(camera, around))
            self._document.amend(replace(self._document.recipe, surface=zoomed))  # no undo for each notch

    def centre_on(self, column: int, row: int) -> None:
        frame = self._canvas.frame
        if frame and frame.surface and (surface := self._document.recipe.surface):
            height = float(np.mean(_heights(self._processor, frame.surface, column, row)))
            x, y = (column + 0.5) / frame.extent.width, (row + 0.5) / frame.extent.height
            self._move(replace(surface, x=x, y=y, z=height if np.isfinite(height) else surface.z))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Leave:
            self._pointer = None
            self._pick()
        if not isinstance(event, QMouseEvent) or not (self._grip is not None or self._camera()):
            return False
        point = event.position()
        if kind == QEvent.Type.MouseMove:
            self._pointer = point
            self._pick()
            if self._grip is not None:
                step, self._grip = point - self._grip, point
                self._drag(step)
            return not event.buttons() & Qt.MouseButton.RightButton
        if event.button() not in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            return False
        camera = None if kind == QEvent.Type.MouseButtonRelease else self._camera()
        pans = (
            event.button() == Qt.MouseButton.MiddleButton
            or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        )
        self._grip, self._held = (
            point if camera else None,
            self._under(camera, point) if camera and pans else None,
        )
        self._document.set_dragging(camera is not None)
        self._canvas.setCursor(Qt.CursorShape.ClosedHandCursor if camera else Qt.CursorShape.CrossCursor)
        self._pick()
        return True

    def _drag(self, step: QPointF) -> None:
        if self._held is None:
            self.turn(step.x() * _DEGREES, -step.y() * _DEGREES)
        elif camera := self._camera():
            step = step * self._canvas.devicePixelRatioF()
            self._move(camera.panned(step.x(), step.y(), self._held))

    def _camera(self) -> SurfaceCamera | None:
        """The document's, which may be ahead of the picture's."""
        frame, surface = self._canvas.frame, self._document.recipe.surface
        if not (frame and frame.surface and surface):
            return None
        return SurfaceCamera(surface, frame.surface.camera.terrain, frame.surface.camera.size)

    def _under(self, camera: SurfaceCamera, point: QPointF | None) -> Vector:
        """What a point of the canvas shows, by default its middle. Off the surface, one at its distance."""
        if point is None:
            return camera.point(camera.size[0] / 2, camera.size[1] / 2, 0)
        point, hit = point * self._canvas.devicePixelRatioF(), self._picking.answer
        return camera.point(point.x(), point.y(), camera.depth(hit.point) if hit else 0)

    def _move(self, surface: Surface) -> None:
        self._document.edit(replace(self._document.recipe, surface=surface))

    def _note_switch(self) -> None:
        if self.active != self._was_active:
            self._was_active = self.active
            self.switched.emit(self.active)

    def _pick(self) -> None:
        frame = self._canvas.frame
        if not (frame and frame.surface) or self._pointer is None or self._grip is not None:
            self._picking.ask(None, None)
            return
        at = QPoint(
            *(int(part * self._canvas.devicePixelRatioF()) for part in (self._pointer.x(), self._pointer.y()))
        )
        self._picking.ask((frame.surface.serial, at), partial(_hit, self._processor, frame.surface, at))

    def _tell_hit(self) -> None:
        if self._picking.current:
            hit = self._picking.answer
            self._canvas.hovered.emit(hit.pixel if hit else None)
            self.height_found.emit(hit.height if hit else "")


def _hit(processor: Processor, picture: SurfacePicture, at: QPoint, check: Check) -> Hit | None:
    point = processor.run(lambda engine, _: picture.draped.pick(engine, at.x(), at.y()), lambda _: check())
    if point is None:
        return None
    raster, place = picture.camera.terrain.raster, picture.camera.place(point)
    column, row = (
        min(max(int(at), 0), size - 1) for at, size in zip(place, (raster.width, raster.height), strict=False)
    )
    values = _heights(processor, picture, column, row)
    height = digits.quantities([digits.pixel_value(values.mean(dtype=values.dtype))], raster.unit)
    return Hit(point, (column, row), height)


def _heights(processor: Processor, picture: SurfacePicture, column: int, row: int) -> Array:
    """Of each channel that counts."""
    part = Part(range(picture.layer, picture.layer + 1), Region(column, row, column + 1, row + 1))
    return processor.values(picture.heights, part).ravel()[picture.heights.descriptor.measured_channels]
