"""A mesh as what a chain starts from. It has no values to read: an engine draws it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from floatscope.gl import (
    MAX_SIDE,
    Camera,
    FloatscopeError,
    Mesh,
    MeshSource,
    MeshView,
    PixelSize,
    Shot,
    TypedSize,
    UsageError,
    describe,
)

from .dataset import Content


@dataclass(frozen=True, eq=False, repr=False)
class MeshContent(Content):
    shot: Shot
    _last_viewed: list["MeshContent"] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, shot: Shot, name: str, **facts: Any) -> "MeshContent":
        return cls(name, describe(shot), shot, **facts)

    def source(self) -> MeshSource:
        return MeshSource(self.header, self.shot)

    def viewed(self, view: MeshView | None) -> "MeshContent":
        """Asked twice in a row it gives the same object, so that a window's results stay cached."""
        own = self.shot.view
        if view and view.size is None and view.pixel_size is None:
            view = replace(view, size=own.size, pixel_size=own.pixel_size)
        if view is None or view == own:
            return self
        seen = next((last for last in self._last_viewed if last.shot.view == view), None) or self._seen(view)
        self._last_viewed[:] = [seen]
        return seen

    def override(self, *, nodata: float | None = None, pixel_size: PixelSize | None = None) -> "MeshContent":
        """A pixel size draws the mesh anew, where for a raster it would only relabel the pixels."""
        if nodata is not None:
            raise UsageError(f"{self.name} is a mesh, which has no no-data value.")
        if pixel_size is None:
            return self
        x, y, unit = TypedSize.of(pixel_size)
        if unit:
            raise UsageError(f"{self.name} is a mesh, which states no unit. Give a plain number.")
        return self._seen(self.shot.view.changed({"pixel_size": (x, y)}))

    def _seen(self, view: MeshView) -> "MeshContent":
        try:
            shot = Shot.of(self.shot.mesh, view)
        except FloatscopeError as error:
            raise FloatscopeError(f"{self.name}: {error}") from None
        return replace(self, header=describe(shot), shot=shot)


def from_above(vertices: ArrayLike, faces: ArrayLike, shape: Any, bounds: Any) -> MeshContent:
    """The heights within (xmin, ymin, xmax, ymax), or else within the mesh's own bounds."""
    try:
        mesh = Mesh.of(vertices, faces)
    except FloatscopeError as error:
        raise FloatscopeError(f"Cannot rasterise this mesh: {error}.") from None
    sides = _numbers(shape, 2)
    if not all(1 <= side <= MAX_SIDE and side.is_integer() for side in sides):
        raise UsageError(
            f"shape is (rows, columns), each a whole number from 1 to {MAX_SIDE:,}, not {shape!r}."
        )
    given = mesh.bounds[:, :2].ravel().tolist() if bounds is None else bounds
    left, bottom, right, top = window = _numbers(given, 4)
    if not (0 < right - left < np.inf and 0 < top - bottom < np.inf):
        raise UsageError(f"bounds are (xmin, ymin, xmax, ymax), and must enclose an area; {given!r} do not.")
    camera = Camera.over(mesh.bounds, (int(sides[0]), int(sides[1])), window)
    return MeshContent.of(Shot(mesh, MeshView(), camera), "mesh")


def summarise_mesh(dataset: MeshContent) -> dict[str, Any]:
    """What `floatscope info` says. It needs no OpenGL."""
    mesh = dataset.shot.mesh
    return {
        "name": dataset.name,
        "triangles": len(mesh.faces),
        "vertices": len(mesh.vertices),
        "bounds": mesh.bounds.tolist(),
        "values": list(mesh.values),
        "animations": list(mesh.animations),
        "notes": list(dataset.notes),
    }


def _numbers(given: Any, count: int) -> tuple[float, ...]:
    """NaNs for anything but `count` numbers."""
    try:
        return tuple(np.asarray(given, float).reshape(count).tolist())
    except (TypeError, ValueError):
        return (np.nan,) * count
