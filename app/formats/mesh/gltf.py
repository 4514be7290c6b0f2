"""glTF and GLB. trimesh reads a still scene; it knows nothing of skins, animations or sparse arrays."""

from functools import partial
from typing import Any

import numpy as np

from floatscope.gl import Animation, Doubles, FloatscopeError, Mesh, Skin

from ..contract import ReadRequest
from . import surfaces
from .gltf_file import GltfFile
from .rig import Rig, Tracks, tracks_of
from .surfaces import Array

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read(request: ReadRequest) -> Mesh:
    file = GltfFile(request)
    primitives = [one for mesh in file.tree.get("meshes", ()) for one in mesh["primitives"]]
    if any("targets" in one for one in primitives):
        request.notes.append("Its morph targets are not applied.")
    beyond_trimesh = (
        file.tree.get("animations")
        or any("sparse" in one or one.get("normalized") for one in file.tree.get("accessors", ()))
        or any(one.get("mode", _TRIANGLES) > _TRIANGLES for one in primitives)
    )
    if primitives and beyond_trimesh:
        return _rigged(file, request.notes)
    return Mesh.of(*surfaces.joined(surfaces.load(file.as_glb() if primitives else b"", "glb")))


def _rigged(file: GltfFile, notes: list[str]) -> Mesh:
    """A mesh with no skin gets one bone, its own node, so that it can move too."""
    tree, rig = file.tree, Rig(file.tree["nodes"])
    rest = rig.pose({}, 0)
    parts: list[surfaces.Arrays] = []
    joints, weights, binds = [], [], []
    bone_nodes: list[int] = []
    for number in rig.below(tree["scenes"][tree.get("scene", 0)]["nodes"]):
        node = tree["nodes"][number]
        if "mesh" not in node:
            continue
        skin = tree["skins"][node["skin"]] if "skin" in node else {"joints": [number]}
        # A node that rests at a scale of 0 would take its mesh's shape with it.
        placed = rest[number] if np.linalg.det(rest[number]) else np.eye(4)
        for primitive in tree["meshes"][node["mesh"]]["primitives"]:
            attributes = primitive["attributes"]
            if primitive.get("mode", _TRIANGLES) < _TRIANGLES or "POSITION" not in attributes:
                continue
            vertices = file.array(attributes["POSITION"]) @ placed[:3, :3].T + placed[:3, 3]
            parts.append(
                (vertices, _faces(file, primitive, len(vertices)), _values(file, attributes, len(vertices)))
            )
            own, shares = _influences(file, attributes if "skin" in node else {}, len(vertices), notes)
            if own.max() >= len(skin["joints"]):
                raise FloatscopeError(f"an index is out of range: a vertex refers to joint {own.max()}")
            joints.append(own + len(bone_nodes))
            weights.append(shares)
        bone_nodes += skin["joints"]
        binds.append(_inverse_binds(file, skin) @ np.linalg.inv(placed))
    animations: dict[str, Animation] = {}
    for number, entry in enumerate(tree.get("animations", ()) if parts else ()):
        if tracks := tracks_of(file, entry):
            name = surfaces.printable(entry.get("name", ""))
            name = name if name and name not in animations else f"{name or 'animation'} {number}"
            bones = partial(_bones, rig, tracks, bone_nodes, np.concatenate(binds))
            bones(0)  # what is wrong with it shows now, and not under a slider
            animations[name] = Animation(max(float(track.times[-1]) for track in tracks.values()), bones)
    rigging = Skin(np.concatenate(joints), np.concatenate(weights), animations) if animations else None
    return Mesh.of(*surfaces.joined(parts), rigging)


def _bones(rig: Rig, tracks: Tracks, nodes: list[int], binds: Doubles, time: float) -> Doubles:
    return np.asarray(rig.pose(tracks, time)[nodes] @ binds)


def _inverse_binds(file: GltfFile, skin: dict[str, Any]) -> Array:
    count = len(skin["joints"])
    if "inverseBindMatrices" not in skin:
        return np.tile(np.eye(4), (count, 1, 1))
    return file.array(skin["inverseBindMatrices"])[:count].reshape(count, 4, 4).swapaxes(1, 2)


def _faces(file: GltfFile, primitive: dict[str, Any], count: int) -> Array:
    order = (
        file.array(primitive["indices"])[:, 0].astype(np.int64)
        if "indices" in primitive
        else np.arange(count)
    )
    mode = primitive.get("mode", _TRIANGLES)
    if mode == _TRIANGLES:
        return order.reshape(-1, 3)
    return np.column_stack(
        [order[:-2] if mode == _STRIP else np.full_like(order[2:], order[0]), order[1:-1], order[2:]]
    )


def _values(file: GltfFile, attributes: dict[str, int], count: int) -> dict[str, Array]:
    arrays = {name: file.array(number) for name, number in attributes.items() if name.startswith("_")}
    if "COLOR_0" in attributes:
        arrays |= dict(zip(("red", "green", "blue"), 255 * file.array(attributes["COLOR_0"]).T, strict=False))
    return surfaces.vertex_values(arrays, count)


def _influences(
    file: GltfFile, attributes: dict[str, int], count: int, notes: list[str]
) -> tuple[Array, Array]:
    """Four joints a vertex, and weights that add up to 1."""
    sets = [name.removeprefix("JOINTS") for name in attributes if name.startswith("JOINTS_")]
    if not sets:
        return np.zeros((count, 4), np.int64), np.tile([1.0, 0, 0, 0], (count, 1))
    joints, weights = (
        np.hstack([file.array(attributes[kind + one]) for one in sets]) for kind in ("JOINTS", "WEIGHTS")
    )
    if len(joints) != count or joints.shape != weights.shape:
        raise FloatscopeError("its joints and weights do not match its vertices")
    if len(sets) > 1:
        notes.append("Each vertex follows only its four strongest joints.")
    strongest = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    joints, weights = (
        np.take_along_axis(one, strongest, axis=1) for one in (joints, weights.astype(np.float64))
    )
    weights[weights.sum(axis=1) == 0, 0] = 1
    return np.where(weights > 0, joints, 0).astype(np.int64), weights / weights.sum(axis=1, keepdims=True)
