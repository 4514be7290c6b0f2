"""What a user must know about a step that measures on the ground, where the file leaves a unit open."""

import math
from collections.abc import Iterable

from .descriptor import Descriptor
from .grid import EARTH_RADIUS, Grid
from .ground import MERCATOR
from .lengths import height_symbol, metres_in

_REMEDY = "If that is wrong, give the pixel size in the unit of the heights."
_SCALE_TOLERANCE = 0.02
_SHARES = (0.1, 0.5, 0.9)  # of the width and the height, where the scale is looked at


def ground_note(given: Descriptor, z_factor: object, sources: Iterable[Descriptor]) -> str:
    """`given` is the step's input, and `sources` are the chain's. Nothing where all is well."""
    grid, ground, height = given.grid, given.ground, height_symbol(given.unit)
    if grid.overridden and not grid.stated:
        if height and metres_in(grid.unit) and not _alike(metres_in(grid.unit), metres_in(height)):
            return f"The pixel size that was given is taken to be in {height}, like the heights."
        return ""
    if ground.is_converted_by(z_factor):
        return (
            f"A z_factor of {z_factor:g} is the conversion that the file's units call for, which is made "
            "once. The result is that of a z_factor of 1."
        )
    correction = _correction(given)
    if isinstance(z_factor, float) and _alike(z_factor, correction, 0.05) and not _alike(correction, 1, 0.1):
        return (
            f"The file's units and scale are already allowed for, so a z_factor of {z_factor:g} exaggerates "
            "the heights. If it was meant to correct them, set it to 1."
        )
    if not given.unit:
        for source in sources:
            if not _alike(source.ground.conversion, 1) and source.grid.unit == grid.unit:
                return (
                    f"The file's heights are in {source.ground.unit}, but an earlier step leaves their unit "
                    f"open, so they are taken to be in {ground.unit}."
                )
    return _open_unit(given) or _untrue_scale(given)


def _untrue_scale(given: Descriptor) -> str:
    grid = given.grid
    if grid.overridden or not (grid.scale_error and grid.transform):
        return ""
    a, b, c, d, e, f = grid.transform
    places = [(across * given.width, down * given.height) for across in _SHARES for down in _SHARES]
    error = max(
        grid.scale_error(a * column + b * row + c, d * column + e * row + f) for column, row in places
    )
    if error < _SCALE_TOLERANCE:
        return ""
    return (
        f"In this projection, lengths on the ground differ from the map's by up to {error:.0%}, which is not "
        "corrected. For true slopes, reproject the file to a local CRS such as UTM."
    )


def _open_unit(given: Descriptor) -> str:
    grid, height = given.grid, height_symbol(given.unit)
    if not grid.pixel_size:
        return height and f"There is no pixel size, so a pixel is taken to be 1 {height} wide. {_REMEDY}"
    if grid.geographic:
        return ""
    if _looks_like_degrees(grid) or (grid.unit == "deg" and (height or grid.transform)):
        return f"The pixel size seems to be in degrees, but is taken in the unit of the heights. {_REMEDY}"
    if height and grid.stated and not metres_in(grid.unit):
        return f"The pixel size is in {grid.unit}, but is taken in the unit of the heights. {_REMEDY}"
    if not given.unit and grid.unit in ("km", "mi"):
        return f"The heights have no unit, so they are taken to be in {grid.unit}, like the pixels. {_REMEDY}"
    if height and grid.crs and not grid.unit:
        return f"The unit of the CRS is not known, so it is taken to be {height}. {_REMEDY}"
    return ""


def _looks_like_degrees(grid: Grid) -> bool:
    """Of a map without a CRS."""
    if grid.crs or grid.unit or not (grid.projection and grid.transform and grid.pixel_size):
        return False
    _, _, west, _, _, north = grid.transform
    return max(grid.pixel_size) < 0.01 and abs(west) <= 361 and abs(north) <= 91


def _correction(given: Descriptor) -> float:
    """The z_factor that would correct, at the centre, a slope from the map's own units on the Earth."""
    ground, projection = given.ground, given.grid.projection
    if ground.kind.projection == MERCATOR:
        first, by_column, by_row = ground.northing
        northing = abs(first + (by_column * given.width + by_row * given.height) / 2)
        return ground.conversion * math.cosh(min(northing, 20)) / ground.stretch[0]
    if projection and given.grid.geographic:
        return ground.conversion * EARTH_RADIUS / (projection.metres * projection.radius)
    return ground.conversion


def _alike(one: float, other: float, tolerance: float = 0.01) -> bool:
    return math.isclose(one, other, rel_tol=tolerance)
