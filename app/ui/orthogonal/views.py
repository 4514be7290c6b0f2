"""Puts the two sections around the picture, and keeps them, the crosshair and the layer together."""

import math
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QGridLayout

from floatscope.gl import Descriptor, Frame, Section

from ...measure.shapes import Pixel
from ..bridge.renderer import Renderer
from ..canvas.widget import Canvas
from ..document import Document, subject_of
from .crosshair import Crosshair
from .cut import Cut
from .side_view import GAP, SideView

_REST_MS = 150  # for which a slider must be still, before the sections take the engine's time
_THINNEST, _USUAL_SHARE, _LARGEST_SHARE = (
    64,
    0.25,
    0.45,
)  # of a view: in the widget's units; of the whole room


class OrthogonalViews(QObject):
    def __init__(self, document: Document, canvas: Canvas, renderer: Renderer) -> None:
        super().__init__(canvas)
        self._document, self._canvas = document, canvas
        self.wanted = False
        self._axis_name = ""  # the user's choice
        self._described: Descriptor | None = None  # the stack that the views show, along their axis
        self.crosshair = Crosshair(canvas)
        self.xz = SideView(canvas, Cut(renderer.processor, self), beside=False)
        self.yz = SideView(canvas, Cut(renderer.processor, self), beside=True)
        self.layout = QGridLayout()
        self.layout.setSpacing(0)
        for widget, row, column in ((canvas, 0, 0), (self.yz, 0, 1), (self.xz, 1, 0)):
            self.layout.addWidget(widget, row, column)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._ask)
        self._resizing = QTimer(self, singleShot=True, interval=0)
        self._resizing.timeout.connect(self._resize)
        self.crosshair.pointed.connect(self.place)
        self.xz.pointed.connect(lambda column, position: self._point(position, column=column))
        self.yz.pointed.connect(lambda row, position: self._point(position, row=row))
        for view in (self.xz, self.yz):
            view.stepped.connect(lambda by: self._point(self._position() + by))
        document.changed.connect(self._follow_document)
        document.released.connect(self._follow_document)
        renderer.frame_ready.connect(self._follow_frame)
        canvas.view_changed.connect(self._follow_view)

    @property
    def busy(self) -> bool:
        finished = self.xz.cut.finished and self.yz.cut.finished and not self._resizing.isActive()
        return self._described is not None and not finished

    @property
    def axis(self) -> int | None:
        return self._described.extent.axis if self._described else None

    def axes(self) -> list[tuple[str, int]]:
        """Those of the picture's that can be cut along."""
        stack = self._canvas.frame.descriptor.stack if self._canvas.frame else ()
        return [(axis.name, index) for index, axis in enumerate(stack) if axis.size > 1]

    def set_wanted(self, wanted: bool) -> None:
        """They are there while the picture is a stack."""
        self.wanted = wanted
        self._arrange(self._stack_of(self._canvas.frame))

    def set_axis(self, axis: int) -> None:
        if frame := self._canvas.frame:
            self._axis_name = frame.descriptor.stack[axis].name
            self.set_wanted(True)

    def place(self, column: int, row: int) -> None:
        if stack := self._described:
            self.crosshair.show(_inside(stack, column, row))
            self._show_cross()
            self._ask()

    def _stack_of(self, frame: Frame | None) -> Descriptor | None:
        if not (self.wanted and frame and frame.extent.layers > 1):
            return None
        chosen = next((index for name, index in self.axes() if name == self._axis_name), None)
        return replace(frame.descriptor, along=chosen)

    def _follow_document(self) -> None:
        if self._described is None:
            return
        self._rest.start()
        frame = self._canvas.frame
        if frame and self._document.matches(subject_of(frame), self._document.layer):  # only the layer is new
            self._show_cross()
            self._ask()
        else:
            self.xz.cut.pause()
            self.yz.cut.pause()

    def _follow_frame(self, frame: Frame) -> None:
        if not self.wanted or (self._document.dragging and self._rest.isActive() and self._fits(frame)):
            return
        if self._fits(frame):
            self._ask()
        else:
            self._arrange(self._stack_of(frame))

    def _fits(self, frame: Frame) -> bool:
        old, new = self._described, frame.descriptor
        if old is None:
            return frame.extent.layers == 1
        return (old.shape, old.stack, old.grid, old.to_base) == (new.shape, new.stack, new.grid, new.to_base)

    def _arrange(self, stack: Descriptor | None) -> None:
        before, pixel, self._described = self._described, self.crosshair.pixel, stack
        for view in (self.xz, self.yz):
            view.cut.clear()
            view.setVisible(stack is not None)
        if stack is None:
            self.crosshair.show(None)
            return
        seen = self._canvas.visible_region()
        place = (seen.left + seen.right) / 2, (seen.top + seen.bottom) / 2
        if before and pixel:
            to_new = before.pixels_in(stack)
            place = (
                to_new(pixel.column + 0.5, pixel.row + 0.5) if to_new else (stack.width / 2, stack.height / 2)
            )
        self.crosshair.show(_inside(stack, *map(math.floor, place)))
        axis = stack.stack[stack.extent.axis]
        for side, letter, ratio in zip((self.xz, self.yz), "XY", _ratios(stack), strict=True):
            side.show_axis(letter + ("Z" if axis.name == "z" else f"–{axis.name}"), axis.size, ratio)
        self._follow_view()
        self._show_cross()
        self._ask()

    def _follow_view(self) -> None:
        if self._described:
            self.xz.update()
            self.yz.update()
            self._resizing.start()  # not now: this may be the middle of a layout

    def _resize(self) -> None:
        """Each view is as thick as the stack is when all three just fit. Zooming does not change that."""
        parent = self._canvas.parentWidget()
        if not ((stack := self._described) and parent and (whole := parent.layout())):
            return
        whole.activate()
        room = self.layout.geometry().size()
        below, beside = (ratio * stack.extent.depth for ratio in _ratios(stack))
        zoom = min(room.width() / (stack.width + beside), room.height() / (stack.height + below))

        def thickness(pixels: float, whole: int) -> int:
            return GAP + math.ceil(
                max(_THINNEST, min(pixels * zoom or _USUAL_SHARE * whole, _LARGEST_SHARE * whole))
            )

        self.xz.setFixedHeight(thickness(below, room.height()))
        self.yz.setFixedWidth(thickness(beside, room.width()))

    def _indices(self) -> list[int]:
        assert self._described
        extent = self._described.extent
        return [
            int(one) for one in np.unravel_index(min(self._document.layer, extent.layers - 1), extent.stack)
        ]

    def _position(self) -> int:
        return self._indices()[self.axis or 0]

    def _point(self, position: int, **place: int) -> None:
        if (stack := self._described) and self.crosshair.pixel:
            indices = self._indices()
            indices[stack.extent.axis] = position
            self._document.set_layer(int(np.ravel_multi_index(indices, stack.extent.stack, mode="clip")))
            self.place(*self.crosshair.pixel._replace(**place))

    def _show_cross(self) -> None:
        if pixel := self.crosshair.pixel:
            self.xz.show_cross(pixel.column, self._position())
            self.yz.show_cross(pixel.row, self._position())

    def _ask(self) -> None:
        document, frame, stack, pixel = (
            self._document,
            self._canvas.frame,
            self._described,
            self.crosshair.pixel,
        )
        if not (frame and stack and pixel and self._fits(frame)) or (
            document.dragging and self._rest.isActive()
        ):
            return
        if document.matches(subject_of(frame), document.layer):
            extent, image = stack.extent, stack.extent.region()
            row = image._replace(top=pixel.row, bottom=pixel.row + 1)
            column = image._replace(left=pixel.column, right=pixel.column + 1)
            for view, line in ((self.xz, row), (self.yz, column)):
                view.cut.show(frame, Section.through(extent.stack, extent.axis, frame.layer, line))


def _inside(stack: Descriptor, column: int, row: int) -> Pixel:
    return Pixel(min(max(column, 0), stack.width - 1), min(max(row, 0), stack.height - 1))


def _ratios(stack: Descriptor) -> tuple[float, float]:
    """A layer's thickness in pixels' widths, and in their heights. 0 where the axis is no known length."""
    step, (x, y) = stack.layer_size or 0.0, stack.grid.pixel_size or (1, 1)
    return step / x, step / y
