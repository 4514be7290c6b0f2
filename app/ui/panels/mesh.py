"""The card at the head of the chain that says how a mesh becomes a raster."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame

from floatscope.gl import OUTPUTS, PARAMETERS, FloatscopeError

from ...data.meshes import MeshContent
from ..controls import digits, plain, theme
from ..controls.basic import Choice, Field
from ..controls.layout import Form, column, padded, row
from ..controls.parameter import CAPTION_WIDTH, NumberControl
from ..document import Document

_SLIDERS = ("size", "spin", "turn", "tilt", "perspective", "distance", "time")


class MeshCard(QFrame):
    """Hidden unless the document's dataset is a mesh."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("card")
        self._document = document
        self._shown: object = None
        self._dimensions = plain.ElidedLabel(role="muted")
        self.output, self.animation = Choice("output"), Choice("animation")
        self.output.setToolTip(plain.tooltip(PARAMETERS["output"].tooltip))
        self.output.edited.connect(lambda choice: self._edit(output=choice[0], value=choice[1]))
        self.animation.edited.connect(lambda name: self._edit(animation=name, time=0))
        self.pixel_size = Field("mesh pixel size")
        self.pixel_size.setToolTip(
            "In the mesh's own unit: one size, or x and y. It takes the place of the size."
        )
        self.pixel_size.edited.connect(self._set_pixel_size)
        self.controls = {name: NumberControl(PARAMETERS[name]) for name in _SLIDERS}
        for name, control in self.controls.items():
            control.edited.connect(partial(self._set, name))
            control.reset.connect(partial(self._set, name, control.parameter.default))
            control.held.connect(document.set_dragging)
        self._form = Form(CAPTION_WIDTH)
        self._form.add("output", self.output)
        self._form.add("animation", self.animation)
        self._form.add("pixel size", self.pixel_size)
        self.error = plain.Paragraph("error")
        heading = row(plain.ElidedLabel("mesh", "title"), None, self._dimensions)
        padded(self, column(heading, self._form, *self.controls.values(), self.error, spacing=4), 8, 6)
        self.hide()
        document.recipe_changed.connect(self._refresh)

    def _refresh(self) -> None:
        shown = self._document.dataset, self._document.recipe.mesh
        if shown != self._shown:
            self._shown = shown
            self._show()

    def _seen(self) -> tuple[MeshContent | None, str]:
        """The mesh as the recipe sees it; or else as it was opened, and why the recipe does not suit it."""
        dataset = self._document.dataset
        if not isinstance(dataset, MeshContent):
            return None, ""
        try:
            seen = dataset.viewed(self._document.recipe.mesh)
        except FloatscopeError as error:
            return dataset, str(error)
        assert isinstance(seen, MeshContent)
        return seen, ""

    def _show(self, refusal: str = "") -> None:
        dataset, failure = self._seen()
        self.setVisible(dataset is not None)
        if dataset is None:
            return
        shot = dataset.shot
        mesh, view, camera = shot.mesh, shot.view, shot.camera
        self._dimensions.setText(f"{camera.width} × {camera.height}")
        self.output.offer(
            [(name, (name, "")) for name in OUTPUTS if name != "value"]
            + [(f"value: {name}", ("value", name)) for name in mesh.values]
        )
        self.output.show_value((view.output, shot.value or ""))
        self.animation.offer([("none", ""), *((name, name) for name in mesh.animations)])
        self.animation.show_value(view.animation)
        self._form.setRowVisible(self.animation, bool(mesh.animations))
        self.pixel_size.show_value(digits.sizes(camera.pixel_size))
        self.controls["distance"].setVisible(view.perspective > 0)
        self.controls["time"].setVisible(bool(view.animation))
        if view.animation:
            self.controls["time"].show_span(0, mesh.animations[view.animation].duration or 1)
        for name, control in self.controls.items():
            value = max(camera.width, camera.height) if name == "size" else getattr(view, name)
            control.show_value(value)
            control.show_default(value == control.parameter.default)
        message = (refusal or failure).removeprefix(f"{dataset.name}: ")
        self.error.say(message)
        theme.restyle(self, "failed", bool(message))

    def _set(self, name: str, value: Any) -> None:
        self._edit(**{name: value})

    def _set_pixel_size(self, text: str) -> None:
        parts = digits.typed_sizes(text)
        self._edit(pixel_size=(parts * 2 if len(parts) == 1 else parts) or None)

    def _edit(self, **settings: Any) -> None:
        """A change that is refused leaves the recipe as it was, and says why on the card."""
        document, (seen, failure) = self._document, self._seen()
        if seen is None or document.dataset is None:
            return
        try:
            view = seen.shot.view.changed(settings)
            document.dataset.viewed(view)
        except FloatscopeError as error:
            self._show(str(error))
            return
        if failure or view != seen.shot.view:
            document.edit(replace(document.recipe, mesh=view))
        self._show()
