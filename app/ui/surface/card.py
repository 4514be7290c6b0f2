"""The settings of the 3-D view. They are out of sight while the picture is flat."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame

from floatscope.gl import RESULT, SURFACE_PARAMETERS, FloatscopeError, Frame, Surface, Tap

from ...recipe import rewiring
from ..controls import plain
from ..controls.basic import Choice, icon_button
from ..controls.layout import Form, column, padded, row
from ..controls.parameter import CAPTION_WIDTH, NumberControl
from ..controls.throttle import Throttle
from ..document import Document
from .view import SurfaceView

_SLIDERS = ("exaggeration", "tilt", "azimuth", "perspective", "shading")
_ORBIT_MS = 150  # between refreshes during an orbit: a repaint beside the canvas slows its frames


class SurfaceCard(QFrame):
    def __init__(self, document: Document, view: SurfaceView) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document = document
        self._natural = 1.0  # the exaggeration that the heights on screen get by default
        self._shown: object = None
        self.heights = Choice("heights")
        self.heights.setToolTip(plain.tooltip("The values that the picture is draped over."))
        self.heights.edited.connect(self._set_heights)
        self.controls = {name: NumberControl(SURFACE_PARAMETERS[name]) for name in _SLIDERS}
        for name, control in self.controls.items():
            control.edited.connect(partial(self._set, name))
            control.reset.connect(partial(self._set, name, getattr(Surface, name)))
            control.held.connect(document.set_dragging)
        form = Form(CAPTION_WIDTH)
        form.add("heights", self.heights)
        self.error = plain.Paragraph("error")
        self.close_button = icon_button(
            "close", "Back to the flat picture  3", lambda: view.set_active(False)
        )
        heading = row(plain.ElidedLabel("3-D", "title"), None, self.close_button)
        padded(self, column(heading, form, *self.controls.values(), self.error, spacing=4), 8, 6)
        self.hide()
        self._refresh = Throttle(self._show, _ORBIT_MS, self)
        document.changed.connect(self._note_change)
        document.released.connect(self._refresh.flush)

    def show_frame(self, frame: Frame) -> None:
        if frame.surface and (natural := frame.surface.camera.terrain.exaggeration) != self._natural:
            self._natural = natural
            self._refresh.request()

    def _note_change(self) -> None:
        if self._document.recipe.surface or not self.isHidden():
            self._refresh.request()
            if not self._document.dragging:
                self._refresh.flush()

    def _show(self, refusal: str = "") -> None:
        recipe, inputs = self._document.recipe, self._document.inputs
        surface = recipe.surface
        self.setVisible(surface is not None)
        if surface is None:
            return
        steps: list[tuple[str, Tap]] = [
            (step.name, step.name) if step.name else (f"{step.stage.name} (stage {index + 1})", index)
            for index, step in enumerate(recipe.steps)
        ]
        options = [("source", ""), *steps, *((name, name) for name in inputs), ("the result", RESULT)]
        if all(surface.heights != tap for _, tap in options):
            options.append((surface.heights, surface.heights))
        if (shown := (options, surface.heights)) != self._shown:
            self._shown = shown
            self.heights.offer(options)
            self.heights.show_value(surface.heights)
        self.controls["exaggeration"].show_span(self._natural / 10, self._natural * 20, log=True)
        for name, control in self.controls.items():
            value = getattr(surface, name)
            control.show_value(
                self._natural if value is None else round(value, 1) if name in ("tilt", "azimuth") else value
            )
            control.show_default(value == getattr(Surface, name))
        self.error.say(refusal)

    def _set(self, name: str, value: Any) -> None:
        try:
            self._document.edit(self._document.recipe.with_surface(**{name: value}))
        except FloatscopeError as error:
            self._show(str(error))
        else:
            self._show()

    def _set_heights(self, tap: Tap) -> None:
        """The exaggeration and the height looked at suited only the last ones."""
        recipe = self._document.recipe
        if isinstance(tap, int):
            steps, tap = rewiring.labelled(recipe.steps, tap, self._document.inputs)
            recipe = recipe.with_steps(steps)
        self._document.edit(recipe.with_surface(heights=tap, exaggeration=None, z=None))
