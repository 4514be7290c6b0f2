"""The nodes of a glTF scene, and where its animations put them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from floatscope.gl import Doubles, FloatscopeError

from .gltf_file import GltfFile

_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


@dataclass(frozen=True, eq=False)
class Track:
    """One property of one node over time. Before its first key and after its last, it holds still."""

    times: Doubles
    keys: Doubles  # (key, component); for a spline, each key is its in-tangent, value and out-tangent
    interpolation: str

    def __post_init__(self) -> None:
        if len(self.keys) != len(self.times) * (3 if self.interpolation == "CUBICSPLINE" else 1):
            raise FloatscopeError("an animation's times and values differ in number")
        if not (np.isfinite(self.times).all() and np.isfinite(self.keys).all()):
            raise FloatscopeError("an animation holds numbers that are not finite")

    def at(self, time: float) -> Doubles:
        spline = self.interpolation == "CUBICSPLINE"
        values = self.keys[1::3] if spline else self.keys
        after = int(np.searchsorted(self.times, time, side="right"))
        if after in (0, len(self.times)) or self.interpolation == "STEP":
            return np.asarray(values[max(after - 1, 0)])
        first, second = values[after - 1], values[after]
        span = self.times[after] - self.times[after - 1]
        t = (time - self.times[after - 1]) / span
        if spline:
            leaving, arriving = span * self.keys[3 * after - 1], span * self.keys[3 * after]
            bulge = t * (1 - t) * ((1 - t) * leaving - t * arriving)
            return np.asarray(first + (second - first) * t * t * (3 - 2 * t) + bulge)
        if len(first) == 4:  # quaternions turn evenly, and the short way round
            cosine = float(first @ second)
            second, angle = second * np.copysign(1, cosine), np.arccos(min(abs(cosine), 1))
            if angle > 1e-6:
                return np.asarray(np.sin((1 - t) * angle) * first + np.sin(t * angle) * second)
        return np.asarray(first + (second - first) * t)


Tracks = Mapping[tuple[int, str], Track]  # by node and property


class Rig:
    def __init__(self, nodes: list[dict[str, Any]]) -> None:
        self._nodes = nodes
        self._parents = {
            child: number for number, node in enumerate(nodes) for child in node.get("children", ())
        }
        if len(self._parents) != sum(len(node.get("children", ())) for node in nodes):
            raise FloatscopeError("its nodes do not form a tree")
        self._order = self.below([number for number in range(len(nodes)) if number not in self._parents])
        if len(self._order) != len(nodes):
            raise FloatscopeError("its nodes do not form a tree")

    def below(self, roots: list[int]) -> list[int]:
        """These nodes and their descendants, parents first."""
        order = list(roots)
        for number in order:
            order += self._nodes[number].get("children", ())
        return order

    def pose(self, tracks: Tracks, time: float) -> Doubles:
        """Each node's matrix in the scene."""
        world = np.empty((len(self._nodes), 4, 4))
        for number in self._order:
            node = self._nodes[number]
            if "matrix" in node:
                local = np.reshape(node["matrix"], (4, 4)).T
            else:
                local = _matrix(
                    *(
                        tracks[number, name].at(time) if (number, name) in tracks else node.get(name, rest)
                        for name, rest in _REST.items()
                    )
                )
            world[number] = world[self._parents[number]] @ local if number in self._parents else local
        return world


def tracks_of(file: GltfFile, animation: dict[str, Any]) -> Tracks:
    tracks = {}
    for channel in animation["channels"]:
        target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
        if "node" in target and target["path"] in _REST:
            times, keys = (file.array(sampler[name]).astype(np.float64) for name in ("input", "output"))
            tracks[target["node"], target["path"]] = Track(
                times[:, 0], keys, sampler.get("interpolation", "LINEAR")
            )
    return tracks


def _matrix(translation: Any, rotation: Any, scale: Any) -> Doubles:
    """The quaternion may have any length."""
    x, y, z, w = map(float, rotation)
    crossing = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * (w * crossing + crossing @ crossing) / (x * x + y * y + z * z + w * w or 1.0)
    matrix[:3, :3] *= scale
    matrix[:3, 3] = translation
    return matrix
