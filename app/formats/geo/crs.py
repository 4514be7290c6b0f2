"""What a CRS says about lengths. It is worked out here, so that it is the same with and without GDAL."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from floatscope.gl import DEGREES, EARTH_RADIUS, Descriptor, Grid, Projection, metres_in

from ..units import canonical
from . import wkt
from .wkt import Element

DEGREE = math.pi / 180

_PROJECTED = ("PROJCS", "PROJCRS", "PROJECTEDCRS")
_GEOGRAPHIC = ("GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS")
_LOCAL = ("LOCAL_CS", "ENGCRS", "ENGINEERINGCRS")
_UNIT = ("UNIT", "LENGTHUNIT", "ANGLEUNIT")
_MERCATOR = re.compile(
    r"(popularvisuali[sz]ationpseudo)?mercator(\dsp|variant[abc])?(auxiliarysphere|spherical)?"
)
_EQUIRECTANGULAR = re.compile(r"equirectangular|(equidistant|simple)cylindrical(spherical)?|platecarree")


class Body(NamedTuple):
    radius: float = EARTH_RADIUS  # of the equator, in metres
    flattening: float = 0.0

    @classmethod
    def of(cls, radius: float, inverse_flattening: float = 0.0, polar_radius: float = 0.0) -> "Body":
        """0 stands for what the file does not give. Without a radius, it is WGS 84."""
        if not radius > 0:
            return WGS84
        if inverse_flattening > 1:
            return cls(radius, 1 / inverse_flattening)
        return cls(radius, 1 - polar_radius / radius if 0 < polar_radius < radius else 0.0)


WGS84 = Body(EARTH_RADIUS, 1 / 298.257223563)


class Crs(NamedTuple):
    name: str | None = None
    unit: str = ""  # of x and y
    projection: Projection = Projection()
    geographic: bool = False
    height_unit: str = ""

    @classmethod
    def of_angles(cls, name: str | None, radius: float = EARTH_RADIUS, radians: float = DEGREE) -> "Crs":
        radians = DEGREE if math.isclose(radians, DEGREE, rel_tol=1e-6) or not radians > 0 else radians
        return cls(name, "deg", Projection.of_angles(radius, radians), geographic=True)

    @classmethod
    def of_lengths(cls, name: str | None, projection: Projection, unit: str = "") -> "Crs":
        """`unit` names one that is not a metre, a kilometre or some kind of foot."""
        usual = (
            one for one in ("m", "km", "ft") if math.isclose(projection.metres, metres_in(one), rel_tol=1e-5)
        )
        return cls(name, next(usual, canonical(unit)), projection)

    def grid(self, transform: Iterable[float]) -> Grid:
        grid = Grid.from_transform(transform, self.name, self.unit, self.geographic)
        implied = self.unit and self.projection in (DEGREES, Projection(metres_in(self.unit)))
        return replace(grid, projection=None if implied or not grid.transform else self.projection)


def cylindrical(
    kind: Literal["mercator", "equirectangular"],
    metres: float,
    body: Body,
    *,
    parallel: float = 0.0,
    scale: float = 0.0,
    false_northing: float = 0.0,
    origin: float = 0.0,
) -> Projection:
    """It is true to scale along `parallel`, unless it has a `scale` at the equator.

    `metres` is its unit, and that of `false_northing`. `origin` is the latitude there. Angles are in radians.
    """
    if not (metres > 0 and abs(parallel) < math.pi / 2):
        return Projection(max(metres, 0.0))
    if kind == "equirectangular":
        radius = body.radius / metres
        return Projection(metres, kind, radius, false_northing - origin * radius, math.cos(parallel))
    squared = body.flattening * (2 - body.flattening)
    if parallel or not scale > 0:
        scale = math.cos(parallel) / math.sqrt(1 - squared * math.sin(parallel) ** 2)
    return Projection(metres, kind, scale * body.radius / metres, false_northing, scale, squared)


def from_wkt(text: str) -> Crs:
    root, name = wkt.parse(text), wkt.crs_name(text)
    system = root.find(*_PROJECTED, *_GEOGRAPHIC, *_LOCAL)
    unit, ellipsoid = _unit(system), system.find("SPHEROID", "ELLIPSOID")
    body = Body.of(ellipsoid.number() * (ellipsoid.child(*_UNIT).number() or 1), ellipsoid.number(2))
    # Version 1 has no rotated pole, so GDAL writes one as a projection whose unit is the degree.
    if system.keyword in _GEOGRAPHIC or re.search("o_proj=(longlat|latlon)", str(system.child("EXTENSION"))):
        crs = Crs.of_angles(name, body.radius, unit.number() if system.keyword in _GEOGRAPHIC else DEGREE)
    else:
        crs = Crs.of_lengths(name, _projection(system, max(unit.number(), 0.0), body), unit.name)
    return crs._replace(
        height_unit=(_unit(root.find(*wkt.VERTICAL)) or system.height_axis.child(*_UNIT)).name
    )


def is_rotated_pole(header: Descriptor) -> bool:
    """Whether its degrees are about another pole than its body's."""
    return bool(re.search("ob_tran|(?i:pole rotation)", header.native.get("wkt") or header.grid.crs or ""))


def without_heights(header: Descriptor) -> Descriptor:
    """Without the vertical part of its CRS, from which a reader would take the values' unit."""
    text = header.native.get("wkt") or header.grid.crs or ""
    if (flat := wkt.horizontal(text)) == text:
        return header
    grid = replace(header.grid, crs=wkt.crs_name(flat))
    return replace(header, grid=grid, native={**header.native, "wkt": flat})


def _unit(system: Element) -> Element:
    return system.child(*_UNIT) or system.child("AXIS").child(*_UNIT)


def _projection(system: Element, metres: float, body: Body) -> Projection:
    method = _letters(system.find("PROJECTION", "METHOD").name)
    parameters = {_letters(one.name): one for one in system.all("PARAMETER")}

    def parameter(unit: float, *names: str) -> float:
        """In radians or metres. `unit` is what it has, unless it names its own."""
        found = next((parameters[name] for name in names if name in parameters), Element())
        return found.number() * (found.child(*_UNIT).number() or unit)

    mercator = _MERCATOR.fullmatch(method)
    if not (metres and (mercator or _EQUIRECTANGULAR.fullmatch(method))):
        return Projection(metres)
    if mercator and (mercator[1] or mercator[3] or "+nadgrids=@null" in str(system.child("EXTENSION"))):
        body = Body(body.radius)  # Web Mercator names an ellipsoid, and computes on a sphere
    angle = _unit(system.child("GEOGCS")).number() or DEGREE
    return cylindrical(
        "mercator" if mercator else "equirectangular",
        metres,
        body,
        parallel=parameter(angle, "standardparallel1", "latitudeof1ststandardparallel"),
        scale=parameter(1, "scalefactor", "scalefactoratnaturalorigin"),
        false_northing=parameter(metres, "falsenorthing") / metres,
        origin=parameter(angle, "latitudeoforigin", "latitudeofnaturalorigin"),
    )


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
