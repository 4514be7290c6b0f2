"""A triangle mesh in main memory."""

import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import FloatscopeError

Doubles = NDArray[np.float64]

_LARGEST = 1e37  # differences of coordinates must fit float32
_FAR = 64  # spreads from zero, beyond which float32 is given an offset


@dataclass(frozen=True, eq=False)
class Animation:
    duration: float  # seconds
    bones: Callable[[float], Doubles]  # at a time: (bone, 4, 4), from the stored positions to the posed ones


@dataclass(frozen=True, eq=False)
class Skin:
    joints: NDArray[np.integer[Any]]  # (vertex, 4): numbers of bones
    weights: NDArray[np.floating[Any]]  # (vertex, 4), adding up to 1
    animations: Mapping[str, Animation]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Make one with `Mesh.of`. The device keeps a copy by its identity, so its arrays must never change."""

    vertices: Doubles  # (vertex, 3)
    faces: NDArray[np.uint32]  # (triangle, 3)
    values: Mapping[str, Doubles]  # one number a vertex
    skin: Skin | None = None
    _reaches: dict[str, Doubles] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        vertices: ArrayLike,
        faces: ArrayLike,
        values: Mapping[str, ArrayLike] | None = None,
        skin: Skin | None = None,
    ) -> "Mesh":
        """Raises FloatscopeError with the cause alone, for the caller to say whose it is."""
        points, corners = _numbers("vertices", vertices), _numbers("faces", faces)
        if not corners.size:
            raise FloatscopeError("it has no faces, and points alone cannot be rasterised")
        for name, array in (("vertices", points), ("faces", corners)):
            if array.ndim != 2 or array.shape[1] != 3:
                raise FloatscopeError(f"its {name} must have the shape (n, 3), not {array.shape}")
        if corners.dtype.kind == "f" and not np.array_equal(corners, np.floor(corners)):
            raise FloatscopeError("its faces must be whole numbers, which count the vertices from 0")
        if corners.min() < 0 or corners.max() >= len(points):
            face, corner = np.argwhere((corners < 0) | (corners >= len(points)))[0]
            raise FloatscopeError(
                f"an index is out of range: face {face} refers to vertex {corners[face, corner]:.0f}, "
                f"and there are {len(points):,} vertices, counted from 0"
            )
        columns = {name: _numbers(name, column).astype(np.float64) for name, column in (values or {}).items()}
        for name, column in columns.items():
            if column.shape != (len(points),):
                raise FloatscopeError(f"'{name}' has the shape {column.shape}, not one value a vertex")
        return cls(points.astype(np.float64, copy=False), corners.astype(np.uint32), columns, skin)

    @property
    def animations(self) -> Mapping[str, Animation]:
        return self.skin.animations if self.skin else {}

    @functools.cached_property
    def sound(self) -> NDArray[np.bool_]:
        """For each triangle, whether its corners are all finite. The others are never drawn."""
        finite = np.abs(self.vertices) < _LARGEST
        if finite.all():
            return np.ones(len(self.faces), np.bool_)
        return np.asarray(finite[self.faces].all(axis=(1, 2)))

    @functools.cached_property
    def bounds(self) -> Doubles:
        """The lowest and the highest (x, y, z) of the triangles that are drawn; zeros if there is none."""
        return _box(self.vertices[self._used]) if self.sound.any() else np.zeros((2, 3))

    @functools.cached_property
    def origin(self) -> Doubles:
        """What the device's positions are counted from."""
        return np.array([offset_for(low, high) for low, high in self.bounds.T])

    @functools.cached_property
    def value_spans(self) -> dict[str, tuple[float, float]]:
        finite = {name: column[np.isfinite(column)] for name, column in self.values.items()}
        return {name: (one.min(), one.max()) if one.size else (0, 0) for name, one in finite.items()}

    def reach(self, animation: str) -> Doubles:
        """Bounds that hold the mesh throughout an animation, so that the frame stays still while it plays."""
        if not animation or not self.sound.any():
            return self.bounds
        if animation not in self._reaches:
            assert self.skin
            # A posed vertex is a mean of points that each lie in a bone's moved box.
            vertex, slot = np.nonzero((self.skin.weights > 0) & self._used[:, None])
            bones, member = np.unique(self.skin.joints[vertex, slot], return_inverse=True)
            low, high = np.full((len(bones), 3), np.inf), np.full((len(bones), 3), -np.inf)
            np.minimum.at(low, member, self.vertices[vertex])
            np.maximum.at(high, member, self.vertices[vertex])
            boxes = np.stack([corners_of(np.stack(box)) for box in zip(low, high, strict=True)])
            clip = self.animations[animation]
            poses = np.stack([clip.bones(time)[bones] for time in np.linspace(0, clip.duration, 49)])
            moved = boxes @ poses[:, :, :3, :3].swapaxes(2, 3) + poses[:, :, None, :3, 3]
            stride = np.abs(np.diff(moved, axis=0)).max(axis=(0, 1, 2))  # for what happens between samples
            self._reaches[animation] = _box(moved.reshape(-1, 3)) + np.outer([-0.5, 0.5], stride)
        return self._reaches[animation]

    @functools.cached_property
    def _used(self) -> NDArray[np.bool_]:
        used = np.zeros(len(self.vertices), np.bool_)
        used[self.faces if self.sound.all() else self.faces[self.sound]] = True
        return used


def offset_for(low: float, high: float) -> float:
    """What to take from values in this range before they become float32."""
    return float(low + high) / 2 if _FAR * (high - low) < min(abs(low), abs(high)) else 0.0


def corners_of(bounds: Doubles) -> Doubles:
    return np.array(list(itertools.product(*bounds.T)))


def _box(points: Doubles) -> Doubles:
    return np.array([(column.min(), column.max()) for column in points.T]).T


def _numbers(name: str, given: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except (TypeError, ValueError):
        raise FloatscopeError(f"its {name} are not an array of numbers") from None
    if array.dtype.kind not in "biuf":
        raise FloatscopeError(f"its {name} must be real numbers, not {array.dtype}")
    return array
