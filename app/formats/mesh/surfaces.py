"""OBJ, STL and PLY through trimesh, with checks for the damage that it would pass over in silence."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import FloatscopeError, Mesh

from ...data.notes import noting_warnings
from ..contract import ReadRequest
from ..failures import not_installed, truncated
from ..registry import installed

Array = NDArray[Any]
Arrays = tuple[Array, Array, dict[str, Array]]  # vertices, faces, and values

_STL_HEAD, _STL_FACET = 84, 50
_MOST_COMPONENTS = 16  # of a vector or a tensor at a vertex


def read_obj(request: ReadRequest) -> Mesh:
    data = request.path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"").replace(b"\\\n", b" ")
    last = data.rstrip().rpartition(b"\n")[2].split()
    if last and last[0] in (b"v", b"f") and (len(last) < 4 or last[-1].endswith((b"/", b"-"))):
        raise FloatscopeError("it is truncated: its last line is incomplete")
    return Mesh.of(*joined(load(_plain_obj(data), "obj")))


def _plain_obj(data: bytes) -> bytes:
    """Positions and faces alone, with indices counted from the start of the file.

    trimesh counts a negative index from the last vertex of the file, not the last so far, and accepts 0.
    """
    lines = re.findall(rb"(?m)^[ \t]*([vf])[ \t]+([^#\n]*)", data)
    vertices = [rest for kind, rest in lines if kind == b"v"]
    faces = re.sub(rb"/\S*", b"", b"\n".join(rest for kind, rest in lines if kind == b"f"))
    if b"-" in faces:
        so_far = np.cumsum([kind == b"v" for kind, _ in lines])[[kind == b"f" for kind, _ in lines]]
        faces = b"\n".join(
            b" ".join(b"%d" % (index + count + 1 if index < 0 else index) for index in map(int, face.split()))
            for face, count in zip(faces.split(b"\n"), so_far.tolist(), strict=True)
        )
    indices = np.array(faces.split(), np.int64)
    if not indices.size:
        return b""
    if indices.min() < 1 or indices.max() > len(vertices):
        stray = indices.min() if indices.min() < 1 else indices.max()
        raise FloatscopeError(
            f"an index is out of range: a face refers to vertex {stray}, "
            f"and there are {len(vertices):,} vertices, counted from 1"
        )
    return b"v " + b"\nv ".join(vertices) + b"\nf " + faces.replace(b"\n", b"\nf ") + b"\n"


def read_stl(request: ReadRequest) -> Mesh:
    data = request.path.read_bytes()
    needed = _STL_HEAD + _STL_FACET * int.from_bytes(data[80:_STL_HEAD], "little")
    if (
        len(data) != needed
        and re.match(rb"(?i)(\xef\xbb\xbf)?\s*solid", data)
        and b"\0" not in data[:_STL_HEAD]
    ):
        text = data.lower()
        if text.rfind(b"endsolid") < text.rfind(b"facet"):
            raise FloatscopeError("it is truncated: its last solid has no 'endsolid'")
        return Mesh.of(*joined(load(data.decode("ascii", "ignore").encode(), "stl")))
    if len(data) < needed:
        raise truncated(needed, len(data))
    return Mesh.of(*joined(load(data[:needed] if needed > _STL_HEAD else b"", "stl")))


def read_ply(request: ReadRequest) -> Mesh:
    data = request.path.read_bytes()
    head, found, body = data.partition(b"end_header")
    if not found:
        raise FloatscopeError("it is truncated, or not PLY: its header does not end")
    counts = {name: int(count) for name, count in re.findall(rb"(?m)^element\s+(\S+)\s+(\d+)", head)}
    if not counts.get(b"face"):
        return Mesh.of(*joined([]))
    if re.search(rb"format\s+ascii", head):
        lines, last = body.strip().count(b"\n") + 1, body.rstrip().rpartition(b"\n")[2].split()
        if lines < sum(counts.values()) or (list(counts)[-1] == b"face" and len(last) < 4):
            raise FloatscopeError(
                f"it is truncated: its header promises {sum(counts.values()):,} whole lines"
            )
    try:
        return Mesh.of(*joined(load(data, "ply", fix_texture=False)))
    except ValueError as error:
        if "unexpected length" not in str(error):
            raise
        raise FloatscopeError(
            "it is truncated, or mixes faces of different sizes: its length is not what its header implies"
        ) from None


def load(data: bytes, kind: str, **options: Any) -> list[Arrays]:
    """Each mesh of the file where its scene puts it. No material or texture is looked for."""
    if not installed("trimesh"):
        raise not_installed(f"Reading {kind.upper()}", "trimesh")
    if not data:
        return []
    with noting_warnings(), np.errstate(all="ignore"):
        import trimesh

        scene = trimesh.load_scene(
            io.BytesIO(data), file_type=kind, process=False, skip_materials=True, **options
        )
        parts = []
        for node in scene.graph.nodes_geometry:
            matrix, name = scene.graph[node]
            if isinstance(part := scene.geometry[name], trimesh.Trimesh) and len(part.faces):
                vertices = np.asarray(part.vertices)
                if not np.array_equal(matrix, np.eye(4)):
                    vertices = vertices @ matrix[:3, :3].T + matrix[:3, 3]
                parts.append(
                    (vertices, np.asarray(part.faces), vertex_values(_attributes(part), len(vertices)))
                )
    return parts


def _attributes(part: Any) -> dict[str, Array]:
    if raw := part.metadata.get("_ply_raw"):
        vertex = raw["vertex"]
        return {
            name: np.squeeze(vertex["data"][name])
            for name in vertex["properties"]
            if name not in ("x", "y", "z")
        }
    found = dict(part.vertex_attributes)
    if part.visual.kind == "vertex":
        found |= dict(zip(("red", "green", "blue"), part.visual.vertex_colors.T, strict=False))
    return found


def vertex_values(arrays: Mapping[str, Array], count: int) -> dict[str, Array]:
    """The arrays that have a number for each of `count` vertices. A vector gives one for each component."""
    values = {}
    for name, array in arrays.items():
        if (
            array.dtype.kind not in "biuf"
            or array.shape[:1] != (count,)
            or array.size > count * _MOST_COMPONENTS
        ):
            continue
        columns = array.reshape(count, array.size // max(count, 1)).T
        for index, column in enumerate(columns):
            values[printable(name) + f"[{index}]" * (len(columns) > 1)] = column
    return values


def printable(name: object) -> str:
    """A name from a file, with nothing that a terminal would act on."""
    return "".join(letter if letter.isprintable() else " " for letter in str(name)[:200])


def joined(parts: list[Arrays]) -> Arrays:
    """As one mesh. A value that a part lacks is NaN there."""
    if len(parts) < 2:
        return parts[0] if parts else (np.empty((0, 3)), np.empty((0, 3), np.int64), {})
    for vertices, faces, _ in parts:
        Mesh.of(vertices, faces)  # once joined, a stray index could name a vertex of the next part
    starts = np.cumsum([0, *(len(vertices) for vertices, _, _ in parts[:-1])])
    names = dict.fromkeys(name for _, _, values in parts for name in values)
    return (
        np.concatenate([vertices for vertices, _, _ in parts]),
        np.concatenate([faces + start for (_, faces, _), start in zip(parts, starts, strict=True)]),
        {
            name: np.concatenate([values.get(name, np.full(len(own), np.nan)) for own, _, values in parts])
            for name in names
        },
    )
