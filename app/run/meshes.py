"""The raster of a mesh, as a Dataset."""

import weakref
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from floatscope.gl import (
    MAX_SIDE,
    SOURCE,
    Camera,
    Floats,
    FloatscopeError,
    Mesh,
    MeshView,
    Part,
    Plan,
    Region,
    Settings,
    Shot,
    UsageError,
    mesh_source,
)

from ..data.dataset import Dataset, Grid, Header, PixelSize
from . import headless

_last_viewed: weakref.WeakKeyDictionary[Dataset, "MeshDataset"] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class MeshDataset(Dataset):
    """Its `read` draws on the headless engine."""

    shot: Shot = field(kw_only=True)

    @classmethod
    def of(cls, shot: Shot, name: str, **facts: Any) -> "MeshDataset":
        header = _header(shot)
        return cls(name, header, _Reader(shot, header.dtype), shot=shot, **facts)

    def seen(self, view: MeshView) -> "MeshDataset":
        try:
            shot = Shot.of(self.shot.mesh, view)
        except FloatscopeError as error:
            raise FloatscopeError(f"{self.name}: {error}") from None
        header = _header(shot)
        return replace(self, header=header, read=_Reader(shot, header.dtype), shot=shot)

    def override(self, *, nodata: float | None = None, pixel_size: PixelSize | None = None) -> Dataset:
        """A pixel size draws the mesh anew, where for a raster it would only relabel the pixels."""
        if nodata is not None:
            raise UsageError(f"{self.name} is a mesh, which has no no-data value.")
        if pixel_size is None:
            return self
        return self.seen(self.shot.view.changed({"pixel_size": Grid().resized(pixel_size).pixel_size}))


def viewed(dataset: Dataset, view: MeshView | None) -> Dataset:
    """What a recipe with this view makes of a dataset. A raster stays as it is.

    Asked twice in a row it gives the same object, so that a window's results stay cached.
    """
    if view is None or not isinstance(dataset, MeshDataset):
        return dataset
    if view.size is None and view.pixel_size is None:
        view = replace(view, size=dataset.shot.view.size, pixel_size=dataset.shot.view.pixel_size)
    if view == dataset.shot.view:
        return dataset
    last = _last_viewed.get(dataset)
    if last is None or last.shot.view != view:
        last = _last_viewed[dataset] = dataset.seen(view)
    return last


def from_above(vertices: ArrayLike, faces: ArrayLike, shape: Any, bounds: Any) -> MeshDataset:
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
    return MeshDataset.of(Shot(mesh, MeshView(), camera), "mesh")


def summarise_mesh(dataset: MeshDataset) -> dict[str, Any]:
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


@dataclass(frozen=True)
class _Reader:
    shot: Shot
    dtype: np.dtype[Any]

    def __call__(self, layer: int, rows: slice, columns: slice) -> Floats:
        root = Plan({SOURCE: mesh_source(self.shot)}, ()).root()
        part = Part(range(1), Region(columns.start, rows.start, columns.stop, rows.stop))
        with headless.processor(Settings()) as processor:
            values: Floats = processor.values(root, part, self.dtype)[0, :: rows.step, :: columns.step]
        return values


def _header(shot: Shot) -> Header:
    camera = shot.camera
    grid = Grid(camera.pixel_size)
    if shot.view.top_down:
        (x, y), (left, top, _) = camera.pixel_size, camera.pivot
        grid = Grid.from_transform((x, 0, left, 0, -y, top))
    dtype = np.dtype(np.float64 if shot.offset else np.float32)
    return Header(camera.height, camera.width, (), shot.channels, dtype, grid)


def _numbers(given: Any, count: int) -> tuple[float, ...]:
    """NaNs for anything but `count` numbers."""
    try:
        return tuple(np.asarray(given, float).reshape(count).tolist())
    except (TypeError, ValueError):
        return (np.nan,) * count
