"""Where a raster's pixels lie on the map or the specimen."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ..affine import Affine
from ..errors import UsageError
from .lengths import converted
from .typed_size import PixelSize, TypedSize

EARTH_RADIUS = 6378137.0  # of WGS 84's equator, in metres
_SHEARED = 1e-3  # the cosine of the angle between a pixel's sides


class Projection(NamedTuple):
    """How lengths on a map relate to those on the ground. A "flat" map is taken to be true to scale."""

    metres: float = 0.0  # in one unit of x and y, which for an angle is along the equator; 0 if not known
    kind: Literal["flat", "equirectangular", "mercator"] = "flat"
    radius: float = 1.0  # how far x goes in one radian of longitude; of an equirectangular map, y in latitude
    equator: float = 0.0  # its y
    scale: float = 1.0  # of the map, along the equator
    eccentricity_squared: float = 0.0

    @classmethod
    def of_angles(cls, radius: float = EARTH_RADIUS, unit: float = math.pi / 180) -> "Projection":
        """Longitude and latitude on a sphere. `radius` is in metres, and `unit` in radians."""
        return cls(radius * unit, "equirectangular", 1 / unit)


DEGREES = Projection.of_angles()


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
    projection: Projection | None = None  # None goes by `unit`, or for degrees is the Earth
    overridden: bool = field(default=False, compare=False)  # `pixel_size` is the user's
    stated: bool = field(default=False, compare=False)  # with a unit; without one it is taken as it is
    # Of a "flat" map at (x, y): the largest share by which a length on the ground differs. 0 if not known.
    scale_error: Callable[[float, float], float] | None = field(default=None, compare=False, repr=False)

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
        """With the user's pixel size. Plain numbers are in this grid's unit, or metres for one in degrees.

        A raster with a CRS keeps its transform, and so its place on the map.
        """
        x, y, given = TypedSize.of(pixel_size)
        unit = self._unit_for(given)
        x, y = (converted(x, given, unit), converted(y, given, unit)) if given else (x, y)
        transform = self.transform
        if transform and not self.crs:
            a, b, c, d, e, f = transform
            across, down = x / math.hypot(a, d), y / math.hypot(b, e)
            transform = (a * across, b * down, c, d * across, e * down, f)
        return replace(
            self,
            pixel_size=(x, y),
            unit=unit,
            transform=transform,
            geographic=self.geographic and unit == self.unit,
            overridden=True,
            stated=bool(given),
        )

    @property
    def typed_size(self) -> PixelSize | None:
        """What gives an uncalibrated grid this one's pixel size."""
        if self.pixel_size and self.stated:
            return "{!r} x {!r} {}".format(*self.pixel_size, self.unit)
        return self.pixel_size

    def _unit_for(self, given: str) -> str:
        """The grid keeps its unit where it can: its coordinates and its stack's z step are in it too."""
        if self.geographic and (not given or converted(1, given, "m")):
            return "m"
        if not given or converted(1, given, self.unit):
            return self.unit
        if self.crs:
            own = f"is in {self.unit}" if self.unit else "has no known unit"
            raise UsageError(f"The map {own}, so a pixel size cannot be in {given}. Give a plain number.")
        return given

    def through(self, to_own: Affine) -> "Grid":
        """Of a raster whose pixels `to_own` takes to this grid's."""
        transform = Affine(*self.transform).after(to_own) if self.transform else None
        if to_own.is_shift or not self.pixel_size:
            return replace(self, transform=transform)
        x, y = self.pixel_size
        steps = Affine(x, 0, 0, 0, y if self.bottom_up else -y, 0).after(to_own)
        steps = transform if transform and not self.overridden else steps
        size = math.hypot(steps.a, steps.d), math.hypot(steps.b, steps.e)
        if abs(steps.a * steps.b + steps.d * steps.e) > _SHEARED * size[0] * size[1]:
            transform = transform or steps  # oblong pixels have been turned, and two sizes cannot say so
        stays_upright = to_own.e > 0 and not to_own.b and not to_own.d
        bottom_up = self.bottom_up if stays_upright or not transform else transform[4] > 0
        return replace(self, pixel_size=size, transform=transform, bottom_up=bottom_up)

    @property
    def right_to_left(self) -> bool:
        """Whether column 0 is shown at the right, because the map would otherwise be its mirror image."""
        if not self.transform:
            return False
        a, b, _, d, e, _ = self.transform
        return (a * e > b * d) != (e > 0)
