"""Where a surface lies, and the rays that look at it, in float64.

The world has x east, y north and z up, in the ground's unit, with its origin at the raster's centre and
half-way up the heights. Screen positions are in pixels from the top left.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import Region
from ..graph.descriptor import Descriptor
from ..graph.lengths import metres_in
from .settings import SURFACE_PARAMETERS, Surface

Vector = NDArray[np.float64]

_PLAUSIBLE = (0.005, 0.6)  # the span of the heights over the longer side, for heights in the ground's unit
_PLEASING = 0.15  # the same, for others
_MARGIN = 1.03
_FLATTEST = 1e-5  # of the radius: float32 could not tell a ray's way through less relief
_RIM = np.linspace(0, math.pi, 33)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


@dataclass(frozen=True)
class Terrain:
    """A raster of heights, and the true values of its lowest and its highest."""

    raster: Descriptor
    low: float
    high: float

    @functools.cached_property
    def steps(self) -> Vector:
        """Its columns are the world's (x, y) of a step of one column, and of one row."""
        return np.array(self.raster.ground.steps_at(self.raster.width / 2, self.raster.height / 2)).T

    @functools.cached_property
    def size(self) -> Vector:
        return np.array([self.raster.width, self.raster.height], float)

    @functools.cached_property
    def radius(self) -> float:
        return max(math.hypot(*self.steps @ (self.size * (1, side))) for side in (-1, 1)) / 2

    @property
    def middle(self) -> float:
        return self.low / 2 + self.high / 2

    @functools.cached_property
    def exaggeration(self) -> float:
        """1 where heights and ground are lengths, or look it. Otherwise a round number that shows relief."""
        relief = (self.high - self.low) / max(np.hypot(*self.steps) * self.size)
        stated = metres_in(self.raster.unit) and metres_in(self.raster.ground.unit)
        plausible = self.raster.grid.pixel_size and _PLAUSIBLE[0] <= relief <= _PLAUSIBLE[1]
        if stated or plausible or not 1e-30 < relief < math.inf:
            return 1.0
        return float(f"{_PLEASING / relief:.1g}")


class SurfaceCamera:
    """A ray leaves the plane through the point that is looked at, and `depth` is the distance from that
    plane. The shaders' space is (column, row, height), with heights from -1/2 to 1/2."""

    def __init__(self, surface: Surface, terrain: Terrain, size: tuple[int, int]) -> None:
        self.surface, self.terrain, self.size = surface, terrain, size
        self.exaggeration = terrain.exaggeration if surface.exaggeration is None else surface.exaggeration
        span = (terrain.high - terrain.low) * self.exaggeration
        self._rise = math.copysign(max(abs(span), _FLATTEST * terrain.radius), span)
        tilt, azimuth = math.radians(surface.tilt), math.radians(surface.azimuth % 360)
        ahead, up = np.array([math.sin(azimuth), math.cos(azimuth), 0]), np.array([0.0, 0, 1])
        self._right = np.array([ahead[1], -ahead[0], 0])
        self._forward = math.sin(tilt) * ahead - math.cos(tilt) * up
        self._down = -math.cos(tilt) * ahead - math.sin(tilt) * up
        self._spread = math.tan(math.radians(surface.perspective) / 2) / (size[1] / 2)  # a pixel's angle
        self.pixel = self._fitting_pixel(tilt) / surface.zoom  # its side, at depth 0
        place = terrain.steps @ (terrain.size * (surface.x - 0.5, surface.y - 0.5))
        above = 0.0 if surface.z is None else (surface.z - terrain.middle) * self.exaggeration
        self._target = np.array([*place, above])
        self._to_shader = np.diag([0, 0, 1 / self._rise])
        self._to_shader[:2, :2] = np.linalg.inv(terrain.steps)
        self._texel = float(min(np.hypot(*terrain.steps)))

    @property
    def settled(self) -> Surface:
        """With numbers for the settings that come from the data, so that other heights are framed alike."""
        z = self.terrain.middle if self.surface.z is None else self.surface.z
        return replace(self.surface, exaggeration=self.exaggeration, z=z)

    def point(self, x: float, y: float, depth: float) -> Vector:
        across = (x - self.size[0] / 2) * self._right + (y - self.size[1] / 2) * self._down
        point: Vector = self._target + across * (self.pixel + depth * self._spread) + depth * self._forward
        return point

    @property
    def magnification(self) -> float:
        """Screen pixels for the shorter side of one of the raster's, where the camera looks."""
        return self._texel / self.pixel

    def depth(self, point: Vector) -> float:
        return float((point - self._target) @ self._forward)

    def place(self, point: Vector) -> tuple[float, float, float]:
        """The column, the row and the true height of a point of the world."""
        column, row, _ = self._in_shader(point)
        return column, row, self.terrain.middle + (point[2] / self.exaggeration if self.exaggeration else 0)

    def level(self, samples: float, depth: float = 0) -> int:
        """The coarsest with a pixel for each of `samples` across a screen pixel."""
        return max(
            0, math.floor(math.log2(max(1, (self.pixel + depth * self._spread) / samples / self._texel)))
        )

    def windows(self, samples: float, top: int) -> dict[int, Region]:
        """By level below `top`, bounds in the pixels of level 0 on where rays need that level or a finer."""
        (near, far), found = self._depths, {}
        for level in range(self.level(samples, near), top):
            coarser = 2 ** (level + 1) * self._texel * samples
            end = min(far, (coarser - self.pixel) / self._spread) if self._spread else far
            if (region := self._seen(near, end)).area:
                found[level] = region
        return found

    def uniforms(self, samples: float, detail: float) -> dict[str, Any]:
        """The shaders', for `samples` rays across a pixel, and levels with `detail` texels across it."""
        scale, corner = self.terrain.radius, self.point(0, 0, 0)  # depths are in radii
        right, down = (self._to_shader @ axis / samples for axis in (self._right, self._down))
        ray = self._to_shader @ (self.point(0, 0, scale) - corner)
        slopes = self._to_shader[:2, :2].T * self._rise
        vectors = {
            "origin": self._in_shader(corner),
            "origin_across": right * self.pixel,
            "origin_down": down * self.pixel,
            "heading": ray,
            "heading_across": right * self._spread * scale,
            "heading_down": down * self._spread * scale,
            "spacing": np.array([self.pixel, self._spread * scale]) / detail / self._texel,
            "to_slope": slopes.T.ravel(),
            "raster": self.terrain.size,
        }
        return {name: tuple(vector.tolist()) for name, vector in vectors.items()} | {
            "nearest": self._depths[0] / scale,
            "fall": self._rise / scale,
            "shading": self.surface.shading,
        }

    def orbited(self, turn: float, tilt: float) -> Surface:
        """By these degrees. Once zoomed, the camera keeps its distance; until then all stays in view."""
        turned = _limited(
            self.surface, azimuth=(self.surface.azimuth + turn) % 360, tilt=self.surface.tilt + tilt
        )
        if self.surface.zoom == 1:
            return turned
        return _limited(turned, zoom=self._fitting_pixel(math.radians(turned.tilt)) / self.pixel)

    def zoomed(self, factor: float, about: Vector) -> Surface:
        """The point `about` stays where it is on the screen."""
        zoomed = _limited(self.surface, zoom=self.surface.zoom * factor)
        return self._aimed(zoomed, about + (self._target - about) * self.surface.zoom / zoomed.zoom)

    def panned(self, x: float, y: float, held: Vector) -> Surface:
        """Over level ground, so that the point `held` moves by about this many pixels."""
        pixel = max(self.pixel + self.depth(held) * self._spread, self.pixel / 20)
        back = self._down * (1, 1, 0)
        level = max(math.hypot(*back), 1e-9)
        step = x * self._right + y * back / level / max(level, 0.25)
        return self._aimed(self.surface, self._target - step * pixel)

    def _aimed(self, surface: Surface, target: Vector) -> Surface:
        column, row, z = self.place(target)
        moved = _limited(surface, x=column / self.terrain.size[0], y=row / self.terrain.size[1])
        return moved if target[2] == self._target[2] else replace(moved, z=z)

    def _in_shader(self, points: Vector) -> Vector:
        return points @ self._to_shader.T + (*self.terrain.size / 2, 0)

    def _fitting_pixel(self, tilt: float) -> float:
        """At which a cylinder around the surface just fits, so that turning it changes no scale."""
        radius, pixel = self.terrain.radius, 0.0
        across, ahead = radius * np.sin(_RIM), radius * np.cos(_RIM)
        for z in (-self._rise / 2, self._rise / 2):
            up, depth = (
                ahead * math.cos(tilt) + z * math.sin(tilt),
                ahead * math.sin(tilt) - z * math.cos(tilt),
            )
            needed = np.maximum(across / self.size[0], np.abs(up) / self.size[1]) * 2 * _MARGIN
            pixel = max(pixel, float((needed - depth * self._spread).max()))
        return pixel

    @functools.cached_property
    def _depths(self) -> tuple[float, float]:
        """Between which the surface lies, as far as that is in front of the eye."""
        box = _CORNERS * (*self.terrain.size / 2, 0.51) @ np.linalg.inv(self._to_shader).T
        depths, slack = (box - self._target) @ self._forward, 1e-3 * self.terrain.radius
        eye = -0.999 * self.pixel / self._spread if self._spread else -math.inf
        return max(float(depths.min()) - slack, eye), float(depths.max()) + slack

    def _seen(self, near: float, far: float) -> Region:
        """Bounds the part of the frustum between these depths that lies among the heights."""
        ends: Sequence[Any] = ((0, self.size[0]), (0, self.size[1]), (near, far))
        corners = self._in_shader(np.array([self.point(*corner) for corner in itertools.product(*ends)]))
        first, step = corners[_EDGES[:, 0]], corners[_EDGES[:, 1]] - corners[_EDGES[:, 0]]
        with np.errstate(all="ignore"):
            shares = np.sort((np.array([-0.51, 0.51]) - first[:, 2:]) / step[:, 2:])
        within = (shares[:, 0] <= 1) & (shares[:, 1] >= 0)
        if far <= near or not within.any():
            return Region(0, 0, 0, 0)
        points = first[within, None, :2] + shares[within, :, None].clip(0, 1) * step[within, None, :2]
        low, high = points.min(axis=(0, 1)) - 1, points.max(axis=(0, 1)) + 2
        return Region(*(int(edge) for ends in (low, high) for edge in ends.clip(0, self.terrain.size)))


def _limited(surface: Surface, **values: float) -> Surface:
    for name, value in values.items():
        low, high = SURFACE_PARAMETERS[name].minimum, SURFACE_PARAMETERS[name].maximum
        values[name] = value if low is None or high is None else min(max(value, low), high)
    return surface.changed(values)
