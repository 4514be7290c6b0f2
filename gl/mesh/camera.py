"""Where each point of a mesh lands in the raster."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..errors import FloatscopeError
from .model import Doubles, corners_of, offset_for
from .view import DEFAULT_SIZE, MAX_SIDE, MeshView

NEAR = 0.02  # the near plane's distance from the eye, as a share of the pivot's


@dataclass(frozen=True, eq=False)
class Camera:
    """A point p is seen at (x, y, height) = rotation · (p − pivot), with y up and height towards the eye.

    With w = distance − convergence · height, it lands x / w to the right of `centre` and y / w above it.
    """

    width: int
    height: int
    pixel_size: tuple[float, float]
    centre: tuple[float, float]  # in pixels from the raster's top left corner
    pivot: Doubles
    rotation: Doubles
    heights: tuple[float, float]  # between which the mesh lies
    convergence: float = 0.0  # 0 is orthographic
    distance: float = 1.0

    @classmethod
    def over(cls, bounds: Doubles, shape: tuple[int, int], window: tuple[float, ...]) -> "Camera":
        """Straight down on the window (xmin, ymin, xmax, ymax), for a mesh within `bounds`."""
        (rows, columns), (left, bottom, right, top), (low, high) = shape, window, bounds[:, 2]
        pivot = np.array([left, top, offset_for(low, high)])
        size = (right - left) / columns, (top - bottom) / rows
        return cls(columns, rows, size, (0, 0), pivot, np.eye(3), (low - pivot[2], high - pivot[2]))

    @classmethod
    def framing(cls, bounds: Doubles, view: MeshView) -> "Camera":
        """The raster that just holds the box `bounds`."""
        pivot = bounds.mean(axis=0)
        rotation = _about(0, -view.tilt) @ _about(1, view.turn) @ _about(2, view.spin)
        seen = (corners_of(bounds) - pivot) @ rotation.T
        radius = float(np.linalg.norm(seen[0]))
        convergence = math.sin(math.radians(view.perspective) / 2) / radius if radius else 0.0
        flat = seen[:, :2] / (1 - convergence * seen[:, 2:])
        spans = np.ptp(flat, axis=0)
        size = view.pixel_size or ((float(spans.max()) or 1.0) / (view.size or DEFAULT_SIZE),) * 2
        sides = [max(1.0, float(span) / side * (1 - 1e-9)) for span, side in zip(spans, size, strict=True)]
        if max(sides) > MAX_SIDE:
            raise FloatscopeError(
                f"A pixel size of {min(size):g} would make the mesh {max(sides):,.0f} pixels long, "
                f"and the limit is {MAX_SIDE:,}."
            )
        columns, rows = map(math.ceil, sides)
        if view.top_down:
            left, top = bounds[0, 0], bounds[1, 1]
            window = (left, top - rows * size[1], left + columns * size[0], top)
            return replace(cls.over(bounds, (rows, columns), window), pixel_size=size)
        centre = -float(flat[:, 0].min()) / size[0], float(flat[:, 1].max()) / size[1]
        heights = float(seen[:, 2].min()), float(seen[:, 2].max())
        distance = view.distance if convergence else 1.0
        return cls(columns, rows, size, centre, pivot, rotation, heights, convergence, distance)

    @property
    def lens(self) -> tuple[float, float, float]:
        """As in mesh/corner.glsl."""
        return self.distance, self.convergence, NEAR * self.distance

    @property
    def eye(self) -> float:
        """The height from which depth is measured: with no perspective, the top of the mesh's box."""
        return self.distance / self.convergence if self.convergence else self.heights[1]

    def reduced(self, level: int) -> "Camera":
        (x, y), (column, row), step = self.pixel_size, self.centre, 1 << level
        return replace(
            self,
            width=-(-self.width // step),
            height=-(-self.height // step),
            pixel_size=(x * step, y * step),
            centre=(column / step, row / step),
        )

    def projection(self) -> Doubles:
        """From (x, y, height, 1) to (column · w, row · w, height, w), with pixel centres at whole numbers."""
        w = np.array([0, 0, -self.convergence, self.distance])
        matrix = np.diag([1 / self.pixel_size[0], -1 / self.pixel_size[1], 1, 0])
        return matrix + np.outer([self.centre[0] - 0.5, self.centre[1] - 0.5, 0, 1], w)

    def placement(self, origin: Doubles) -> Doubles:
        """From a position counted from `origin` to (x, y, height, 1)."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.rotation @ (origin - self.pivot)
        return matrix


def _about(axis: int, degrees: float) -> Doubles:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    if degrees % 90 == 0:  # a wall seen edge-on must have no area at all
        cos, sin = round(cos), round(sin)
    matrix = np.eye(3)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix[i, i], matrix[i, j], matrix[j, i], matrix[j, j] = cos, -sin, sin, cos
    return matrix
