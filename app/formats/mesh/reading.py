"""Opens a mesh file. Like a raster format's module, it raises the cause alone."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from floatscope.gl import FloatscopeError, Mesh, MeshView, Shot, unknown

from ...data.meshes import MeshContent
from ..access.limits import check_decodable
from ..contract import ReadRequest
from ..failures import pickled
from ..npy import read_layout
from . import gltf, surfaces

_READERS: dict[str, Callable[[ReadRequest], Mesh]] = {
    ".obj": surfaces.read_obj,
    ".stl": surfaces.read_stl,
    ".ply": surfaces.read_ply,
    ".glb": gltf.read,
    ".gltf": gltf.read,
}


def holds_mesh(path: Path) -> bool:
    """Whether an .npz has the arrays of a mesh."""
    with zipfile.ZipFile(path) as archive:
        return {"vertices.npy", "faces.npy"} <= set(archive.namelist())


def read(request: ReadRequest) -> MeshContent:
    """`select` names the vertex value to draw in place of the height."""
    mesh = _reader(request.path)(request)
    if not mesh.sound.any():
        raise FloatscopeError("none of its triangles has finite corners")
    notes = list(request.notes)
    if left_out := int(np.count_nonzero(~mesh.sound)):
        notes.append(f"Triangles with a corner that is not finite are left out: {left_out:,}.")
    if request.select and request.select not in mesh.values:
        raise FloatscopeError(unknown("vertex value", request.select, mesh.values))
    view = MeshView().changed({"value": request.select or ""})
    return MeshContent.of(
        Shot.of(mesh, view),
        request.path.name,
        metadata=_facts(mesh),
        notes=tuple(dict.fromkeys(notes)),
        files=(request.path, *request.files),
    )


def _reader(path: Path) -> Callable[[ReadRequest], Mesh]:
    with path.open("rb") as file:
        head = file.read(5)
    for signature, reader in ((rb"PK\x03", _read_npz), (rb"glTF", gltf.read), (rb"ply\s", surfaces.read_ply)):
        if re.match(signature, head):
            return reader
    return _READERS[path.suffix.lower()]


def _read_npz(request: ReadRequest) -> Mesh:
    arrays = {}
    with zipfile.ZipFile(request.path) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(name) as member:
                layout = read_layout(member)
                if layout.dtype.hasobject and name in ("vertices.npy", "faces.npy"):
                    raise pickled()
                if not layout.dtype.hasobject:
                    check_decodable(layout.shape, layout.dtype.itemsize)
                    member.seek(0)
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
    vertices, faces = arrays.pop("vertices"), arrays.pop("faces")
    values = surfaces.vertex_values(arrays, len(np.atleast_1d(vertices)))
    if others := [
        name
        for name, array in arrays.items()
        if not surfaces.vertex_values({name: array}, vertices.size // 3)
    ]:
        request.notes.append(
            f"Not one value a vertex, and so left out: {', '.join(map(surfaces.printable, others))}."
        )
    return Mesh.of(vertices, faces, values)


def _facts(mesh: Mesh) -> dict[str, str]:
    spans = {
        axis: f"{low:.10g} to {high:.10g}" for axis, (low, high) in zip("xyz", mesh.bounds.T, strict=True)
    }
    return {"Triangles": f"{len(mesh.faces):,}", "Vertices": f"{len(mesh.vertices):,}", **spans}
