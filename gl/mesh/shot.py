"""A mesh in one pose before one camera: all that decides a raster's values."""

import functools
import uuid
from dataclasses import dataclass, field

import numpy as np

from ..device.tables import Table
from ..errors import FloatscopeError, unknown
from .camera import Camera
from .model import Mesh, offset_for
from .view import OUTPUTS, MeshView

_EXACT_NUMBERS = 2**24  # that float32 can count


@dataclass(frozen=True, eq=False)
class Shot:
    mesh: Mesh
    view: MeshView
    camera: Camera
    key: bytes = field(default_factory=lambda: uuid.uuid4().bytes, init=False)

    @classmethod
    def of(cls, mesh: Mesh, view: MeshView) -> "Shot":
        """Raises FloatscopeError where the view asks for something that the mesh lacks."""
        if view.animation and view.animation not in mesh.animations:
            if not mesh.animations:
                raise FloatscopeError(f"The mesh has no animations, so none named '{view.animation}'.")
            raise FloatscopeError(unknown("animation", view.animation, mesh.animations))
        if view.time and not view.animation:
            choices = ", ".join(mesh.animations) or "this mesh has none"
            raise FloatscopeError(f"A time needs an animation ({choices}).")
        if view.output == "value" and not mesh.values:
            raise FloatscopeError("The mesh has no vertex values.")
        if view.output == "value" and view.value and view.value not in mesh.values:
            raise FloatscopeError(unknown("vertex value", view.value, mesh.values))
        if view.output == "triangle" and len(mesh.faces) > _EXACT_NUMBERS:
            raise FloatscopeError(f"float32 cannot number more than {_EXACT_NUMBERS:,} triangles.")
        return cls(mesh, view, Camera.framing(mesh.reach(view.animation), view))

    @property
    def channels(self) -> int:
        return 3 if self.view.output == "normals" else 1

    @property
    def value(self) -> str | None:
        """The vertex value that is drawn, if one is."""
        return (self.view.value or next(iter(self.mesh.values))) if self.view.output == "value" else None

    @functools.cached_property
    def span(self) -> tuple[float, float]:
        """Between which the heights, depths or vertex values lie."""
        if self.value is not None:
            return self.mesh.value_spans[self.value]
        camera, (low, high) = self.camera, self.camera.heights
        if self.view.output == "depth":
            return camera.eye - high, camera.eye - low
        return float(camera.pivot[2] + low), float(camera.pivot[2] + high)

    @property
    def offset(self) -> float:
        """What the device takes from the true values, so that float32 keeps their detail."""
        return offset_for(*self.span) if self.view.output in ("height", "depth", "value") else 0.0

    @property
    def datum(self) -> float:
        """As in mesh/outputs.glsl."""
        return float(self.camera.eye if self.view.output == "depth" else self.camera.pivot[2]) - self.offset

    @property
    def output_number(self) -> int:
        return OUTPUTS.index(self.view.output)

    @functools.cached_property
    def bones(self) -> Table | None:
        """As mesh/skin.glsl reads them, for positions that are counted from the mesh's origin."""
        if not self.view.animation:
            return None
        origin = self.mesh.origin
        rows = np.array(self.mesh.animations[self.view.animation].bones(self.view.time)[:, :3])
        rows[:, :, 3] += rows[:, :, :3] @ origin - origin
        return Table.of(rows.reshape(-1, 4))
