"""How pixels lie on the ground, for stages that measure slopes and directions. See docs/terrain.md."""

import math
from typing import Any, NamedTuple

from .grid import DEGREES, Grid, Projection
from .lengths import height_symbol, metres_in

FLAT, EQUIRECTANGULAR, MERCATOR = range(3)  # as in engine/ground.glsl
_KINDS = {"flat": FLAT, "equirectangular": EQUIRECTANGULAR, "mercator": MERCATOR}


class GroundKind(NamedTuple):
    """What a kernel has compiled in of the ground."""

    right: int = 1  # the step in columns that leads to the picture's right
    up: int = -1  # the step in rows that leads up the picture
    projection: int = FLAT
    turned: bool = False  # the picture's top is not grid north, or its right not east


class Ground(NamedTuple):
    pixel_size: tuple[float, float]  # in `unit`; where the map's scale varies, before `stretch`
    unit: str
    conversion: float  # how many of the map's own units of length are in one `unit`
    kind: GroundKind
    # The distance from the equator, in radii: of the first pixel's centre, and its steps along a row and a
    # column. In an equirectangular map that is the latitude.
    northing: tuple[float, float, float]
    stretch: tuple[float, float]  # 1 / Projection.scale, and the eccentricity squared
    axes: tuple[float, ...]  # the picture's right and top, each as a unit vector (east, north) on the map

    @classmethod
    def of(cls, grid: Grid, value_unit: str) -> "Ground":
        """In the unit of the values, where that and the grid's are both known lengths."""
        x, y = grid.pixel_size or (1.0, 1.0)
        unit, height = grid.unit if grid.pixel_size else "pixel", metres_in(value_unit)
        projection, conversion = _projection(grid), 1.0
        literal = grid.overridden and not grid.stated  # in the unit of the heights
        metres = 0.0 if literal else projection.metres or metres_in(unit)
        if metres and grid.geographic:
            x, y, unit, metres = x * metres, y * metres, "m", 1.0
        if height and (metres or literal):
            unit, conversion = height_symbol(value_unit), height / (metres or height)

        right, up = -1 if grid.right_to_left else 1, 1 if grid.bottom_up else -1
        a, b, _, d, e, f = grid.transform or (1, 0, 0, 0, up, 0)
        across, down = right * math.hypot(a, d), up * math.hypot(b, e)
        axes = (a / across, d / across, b / down, e / down)
        northing = (f + (d + e) / 2 - projection.equator, d, e) if projection.kind != "flat" else (0, 0, 0)
        first, by_column, by_row = (part / projection.radius for part in northing)
        return cls(
            (x / conversion, y / conversion),
            unit,
            conversion,
            GroundKind(right, up, _KINDS[projection.kind], turned=max(map(abs, axes[1:3])) > 1e-9),
            (first, by_column, by_row),
            (1 / projection.scale, projection.eccentricity_squared),
            axes,
        )

    def uniforms(self, level: int) -> dict[str, Any]:
        """Those of engine/ground.glsl."""
        scale, (first, by_column, by_row) = 2**level, self.northing
        return {
            "fs_ground": (*(side * scale for side in self.pixel_size), *self.stretch),
            "fs_northing": (first, by_column * scale, by_row * scale),
            "fs_map_axes": self.axes,
        }

    def steps_at(self, column: float, row: float) -> tuple[tuple[float, ...], ...]:
        """How far (east, north) a step of one column leads there, and one of one row. As `fs_stretch`."""
        y, (scale, e2) = self.northing[0] + self.northing[1] * column + self.northing[2] * row, self.stretch
        east = north = 1.0
        if self.kind.projection == EQUIRECTANGULAR:
            east = max(math.cos(y), 1e-6) * scale
        elif self.kind.projection == MERCATOR:
            y = min(max(y, -14), 14)
            sine = math.tanh(y + e2 * math.tanh(y))
            east = north = scale / math.sqrt(1 - e2 * sine**2) / math.cosh(y + e2 * sine)
        across, down = self.kind.right * self.pixel_size[0], self.kind.up * self.pixel_size[1]
        a, d, b, e = self.axes
        return (east * a * across, north * d * across), (east * b * down, north * e * down)

    def is_converted_by(self, z_factor: object) -> bool:
        """Whether a step's `z_factor` is the very conversion that the file's units call for."""
        if not isinstance(z_factor, float) or math.isclose(self.conversion, 1, rel_tol=0.01):
            return False
        return math.isclose(z_factor, self.conversion, rel_tol=0.002)


def _projection(grid: Grid) -> Projection:
    if (grid.overridden and not grid.geographic) or not grid.transform:
        return Projection()
    return grid.projection or (DEGREES if grid.geographic else Projection())
