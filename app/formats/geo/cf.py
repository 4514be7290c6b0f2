"""The CRS of a variable with a grid mapping, by appendix F of the CF conventions."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from numpy.typing import NDArray

from floatscope.gl import EARTH_RADIUS, Descriptor, Projection, metres_in

from ..registry import installed
from .crs import DEGREE, WGS84, Body, Crs, cylindrical, from_wkt

_ROTATED, _PLAIN = "rotated_latitude_longitude", "latitude_longitude"
# PROJ's name for each mapping, and for its standard parallels.
_MAPPINGS = {
    "albers_conical_equal_area": ("aea", "lat_1", "lat_2"),
    "azimuthal_equidistant": ("aeqd",),
    "geostationary": ("geos",),
    "lambert_azimuthal_equal_area": ("laea",),
    "lambert_conformal_conic": ("lcc", "lat_1", "lat_2"),
    "lambert_cylindrical_equal_area": ("cea", "lat_ts"),
    _PLAIN: ("longlat",),
    "mercator": ("merc", "lat_ts"),
    "oblique_mercator": ("omerc",),
    "orthographic": ("ortho",),
    "polar_stereographic": ("stere", "lat_ts"),
    _ROTATED: ("ob_tran +o_proj=longlat",),
    "sinusoidal": ("sinu",),
    "stereographic": ("stere",),
    "transverse_mercator": ("tmerc",),
    "vertical_perspective": ("nsper",),
}
_PARAMETERS = {
    "latitude_of_projection_origin": "lat_0",
    "longitude_of_projection_origin": "lon_0",
    "longitude_of_central_meridian": "lon_0",
    "straight_vertical_longitude_from_pole": "lon_0",
    "scale_factor_at_projection_origin": "k_0",
    "scale_factor_at_central_meridian": "k_0",
    "azimuth_of_central_line": "alpha",
    "perspective_point_height": "h",
    "false_easting": "x_0",
    "false_northing": "y_0",
    "grid_north_pole_latitude": "o_lat_p",
    "grid_north_pole_longitude": "lon_0",
    "north_pole_grid_longitude": "o_lon_p",
    "longitude_of_prime_meridian": "pm",
}


class MappingAttributes(Protocol):
    """Those of a grid mapping. One that is absent is empty."""

    def text(self, attribute: str) -> str: ...

    def numbers(self, attribute: str) -> NDArray[Any]: ...


def mapped(header: Descriptor, wkt: str, mapping: MappingAttributes | None, notes: list[str]) -> Descriptor:
    """`header`, whose grid came from its coordinates, in the CRS of `wkt` or else of the grid mapping."""
    grid, name = header.grid, mapping.text("grid_mapping_name") if mapping else ""
    if not grid.transform:
        return header
    metres = metres_in(grid.unit)  # in one unit of the coordinates
    if mapping and name == "geostationary" and grid.unit.startswith("rad"):
        metres = _first(mapping, "perspective_point_height")
    if wkt:
        crs = from_wkt(wkt)
    elif mapping and name in _MAPPINGS:
        crs, wkt = _from_attributes(name, mapping, metres or 1.0, notes)
    else:
        if mapping and not grid.geographic:
            notes.append("Its grid mapping has no WKT and no name that CF defines, so exports carry no CRS.")
        return header
    if grid.geographic and not crs.geographic and abs(grid.transform[5]) <= 91:
        return header  # the mapping is that of some other coordinates
    factor = metres / crs.projection.metres if metres and crs.projection.metres and not crs.geographic else 1
    factor = 1 if math.isclose(factor, 1, rel_tol=1e-5) else factor  # "feet" are the CRS's own kind
    grid = crs._replace(unit=crs.unit or grid.unit).grid(factor * part for part in grid.transform)
    return replace(header, grid=grid, native={"wkt": wkt} if wkt else {}, unit=header.unit or crs.height_unit)


def _from_attributes(
    name: str, mapping: MappingAttributes, metres: float, notes: list[str]
) -> tuple[Crs, str]:
    """The CRS, in metres or degrees, and its WKT where that is needed and GDAL can make it."""
    radius = _first(mapping, "semi_major_axis") or _first(mapping, "earth_radius")
    radius *= 1000 if 6300 < radius < 6400 else 1  # Unidata's files give the Earth's in kilometres
    body = Body.of(radius, _first(mapping, "inverse_flattening"), _first(mapping, "semi_minor_axis"))
    said = {short: _first(mapping, long) for long, short in _PARAMETERS.items() if mapping.numbers(long).size}
    said |= zip(_MAPPINGS[name][1:], _numbers(mapping, "standard_parallel"), strict=False)
    said |= {key: said[key] * metres for key in ("x_0", "y_0") if key in said}
    if name == _PLAIN and _is_wgs84(body) and not said.get("pm"):
        return Crs.of_angles("EPSG:4326"), ""

    if not installed("rasterio"):
        notes.append("Exports carry the CRS of its grid mapping only after `pip install rasterio`.")
    elif wkt := _wkt(_proj_string(name, said, body, mapping)):
        return from_wkt(wkt), wkt
    else:
        notes.append(f"Its grid mapping is not a valid {name}, so exports carry no CRS.")
    if name in (_PLAIN, _ROTATED):
        earth = name == _PLAIN and math.isclose(body.radius, EARTH_RADIUS, rel_tol=0.01)
        return Crs.of_angles("EPSG:4326" if earth else None, body.radius), ""
    projection = Projection(1.0)
    if name == "mercator":
        parallel, scale, northing = (said.get(key, 0.0) for key in ("lat_ts", "k_0", "y_0"))
        projection = cylindrical(
            "mercator", 1.0, body, parallel=parallel * DEGREE, scale=scale, false_northing=northing
        )
    return Crs.of_lengths(None, projection), ""


def _proj_string(name: str, said: Mapping[str, float], body: Body, mapping: MappingAttributes) -> str:
    """Only numbers pass from the file into it, since PROJ's other settings can name files."""
    said, words = dict(said), [f"+proj={_MAPPINGS[name][0]}"]
    if name == _ROTATED:
        said["lon_0"] = said.get("lon_0", 0.0) % 360 - 180
        said.setdefault("o_lon_p", 0.0)
    elif name == "oblique_mercator":
        said["lonc"], said["gamma"] = said.pop("lon_0", 0.0), said.get("alpha", 0.0)
    elif name == "polar_stereographic":
        said["lat_0"] = math.copysign(90, said.get("lat_0") or said.get("lat_ts", 90))
    elif name == "geostationary":
        along_x = mapping.text("sweep_angle_axis") == "x" or mapping.text("fixed_angle_axis") == "y"
        words.append(f"+sweep={'x' if along_x else 'y'}")
    elif "lat_1" in said:  # a cone that touches at one parallel
        said.setdefault("lat_2", said["lat_1"])
    if shift := _numbers(mapping, "towgs84"):
        words.append(f"+towgs84={','.join(map(repr, [*shift, *[0.0] * 7][:7]))}")
    if _is_wgs84(body):
        words.append("+ellps=WGS84" if shift else "+datum=WGS84")
    else:
        said |= {"a": body.radius, "rf": 1 / body.flattening} if body.flattening else {"R": body.radius}
    return " ".join([*words, *(f"+{key}={value!r}" for key, value in said.items())])


def _wkt(proj_string: str) -> str:
    from rasterio.errors import CRSError

    from . import gdal

    try:
        return gdal.wkt_of(gdal.parse_crs(proj_string))
    except CRSError:
        return ""


def _is_wgs84(body: Body) -> bool:
    return body.radius == WGS84.radius and math.isclose(body.flattening, WGS84.flattening, rel_tol=1e-9)


def _numbers(mapping: MappingAttributes, name: str) -> list[float]:
    """By way of their shortest digits, so that a float32 such as 0.9996 stays what was meant."""
    return [float(str(one)) for one in mapping.numbers(name) if math.isfinite(one)]


def _first(mapping: MappingAttributes, name: str) -> float:
    return next(iter(_numbers(mapping, name)), 0.0)
