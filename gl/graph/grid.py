"""Where a raster's pixels lie: on the map or the specimen, and on the ground."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import UsageError

PixelSize = float | Sequence[float]  # one size, or (x, y)
METRES_PER_DEGREE = 6378137 * math.pi / 180  # on WGS 84's equator


class Ground(NamedTuple):
    """How pixels lie on the ground, for stages that measure slopes and directions."""

    pixel_size: tuple[float, float]  # on a grid in degrees, in metres at the equator
    unit: str
    bottom_up: bool
    latitude: tuple[float, float] | None = (
        None  # on a grid in degrees: of row 0's centre, and from row to row
    )


@dataclass(frozen=True)
class Grid:
    """Where the pixels lie."""

    pixel_size: tuple[float, float] | None = None  # (x, y), positive, in `unit`
    unit: str = ""
    bottom_up: bool = False  # row 0 is shown at the bottom
    # Affine (a, b, c, d, e, f): a pixel's corner is at x = a·column + b·row + c, y = d·column + e·row + f.
    transform: tuple[float, ...] | None = None
    crs: str | None = None
    geographic: bool = False  # x and y are longitude and latitude, in degrees

    @classmethod
    def from_transform(
        cls, transform: Iterable[float], crs: str | None = None, unit: str = "", geographic: bool = False
    ) -> "Grid":
        a, b, c, d, e, f = map(float, transform)
        size = (math.hypot(a, d), math.hypot(b, e))
        if not all(0 < side < math.inf for side in size):
            return cls(crs=crs)
        return cls(size, "deg" if geographic else unit, e > 0, (a, b, c, d, e, f), crs, geographic)

    def resized(self, pixel_size: PixelSize) -> "Grid":
        """With the user's pixel size, in this grid's unit, or in metres for a grid in degrees.

        A raster with a CRS keeps its transform, and so its place on the map.
        """
        try:
            x, y = np.broadcast_to(np.asarray(pixel_size, float), 2).tolist()
        except (TypeError, ValueError):
            x = y = math.nan
        if not (0 < x < math.inf and 0 < y < math.inf):
            raise UsageError(f"A pixel size is one positive number, or two (x, y), not {pixel_size!r}.")
        transform = self.transform
        if transform and not self.crs:
            a, b, c, d, e, f = transform
            across, down = x / math.hypot(a, d), y / math.hypot(b, e)
            transform = (a * across, b * down, c, d * across, e * down, f)
        unit = "m" if self.geographic else self.unit
        return replace(self, pixel_size=(x, y), unit=unit, transform=transform, geographic=False)

    def ground(self, width: int) -> Ground:
        x, y = self.pixel_size or (1.0, 1.0)
        if not (self.geographic and self.transform and self.unit.startswith("deg")):
            return Ground((x, y), self.unit if self.pixel_size else "pixel", self.bottom_up)
        _, _, _, across, down, corner = self.transform
        latitude = (corner + down / 2 + across * width / 2, down)
        return Ground((x * METRES_PER_DEGREE, y * METRES_PER_DEGREE), "m", self.bottom_up, latitude)
