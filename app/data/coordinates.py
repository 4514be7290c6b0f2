"""Where a pixel lies on the map, the specimen or the sky. Pixel (0, 0) has its centre at (0, 0)."""

import math
import re
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import DEGREES, Affine, Descriptor, Grid, UsageError

from .notes import noting_warnings

_ECCENTRICITY_SQUARED = 6.69437999e-3  # of WGS 84. Any other body is taken for a sphere.
Doubles = NDArray[np.float64]
ZERO = "zero"  # in `Descriptor.native`: ImageJ's origin, the (column, row) at which x and y are 0

HEADINGS = (
    "headings"  # there too: the (x, y) unit vectors along a row and a column, of an export that is turned
)
# In `Descriptor.native`, as Regions: where an OpenEXR file has pixels, and the frame that they lie in.
DATA_WINDOW, DISPLAY_WINDOW = "data window", "display window"


class System(Protocol):
    names: tuple[str, str]
    unit: str

    def places(self, columns: Any, rows: Any) -> tuple[Doubles, Doubles]:
        """The coordinates of some pixels' centres. On the sky they are degrees."""

    def texts(self, column: float, row: float) -> tuple[str, str]:
        """With digits enough to tell tenths of a pixel apart. Empty where the pixel lies nowhere."""

    def locate(self, first: str, second: str) -> tuple[float, float]:
        """The (column, row) of what `texts` gives, or a user types. Raises UsageError."""


class Plane:
    """Coordinates that are an affine function of the pixel's, as Grid.transform is."""

    def __init__(self, names: tuple[str, str], unit: str, transform: tuple[float, ...]) -> None:
        self.names, self.unit, self._matrix = names, unit, np.reshape(transform, (2, 3))
        self.affine = Affine(*transform)

    def places(self, columns: Any, rows: Any) -> tuple[Doubles, Doubles]:
        return self.affine(np.add(columns, 0.5), np.add(rows, 0.5))

    def texts(self, column: float, row: float) -> tuple[str, str]:
        decimals = _decimals(np.hypot(*self._matrix[:, :2]).min())
        x, y = self._matrix @ (column + 0.5, row + 0.5, 1)
        return f"{x:z.{decimals}f}", f"{y:z.{decimals}f}"

    def locate(self, first: str, second: str) -> tuple[float, float]:
        place = [_number(text, name) for text, name in zip((first, second), self.names, strict=True)]
        column, row = np.linalg.pinv(self._matrix[:, :2]) @ (place - self._matrix[:, 2]) - 0.5
        return float(column), float(row)


class Globe(Plane):
    """Longitude and latitude. Longitudes that are whole turns apart are one place."""

    def __init__(self, transform: tuple[float, ...], width: int, height: int) -> None:
        super().__init__(("lon", "lat"), "°", transform)
        self._middle = float(self._matrix[0] @ (width / 2, height / 2, 1))

    def locate(self, first: str, second: str) -> tuple[float, float]:
        longitude = _number(first, self.names[0])
        turns = math.floor((longitude - self._middle) / 360 + 0.5)
        return super().locate(str(longitude - 360 * turns), second)


class Sky:
    """A FITS header's celestial coordinates, in the header's own frame."""

    unit = ""

    def __init__(self, wcs: Any, header: Descriptor) -> None:
        from astropy.wcs.utils import proj_plane_pixel_scales

        self.wcs, self.to_file = wcs, _between_centres(header.to_base)
        self._order = [wcs.wcs.lng, wcs.wcs.lat]
        self._equatorial = wcs.wcs.lngtyp == "RA"
        self._degrees = float(proj_plane_pixel_scales(wcs).min()) * math.sqrt(abs(header.to_base.determinant))
        self.names = ("RA", "Dec") if self._equatorial else (wcs.wcs.lngtyp, wcs.wcs.lattyp)

    def places(self, columns: Any, rows: Any) -> tuple[Doubles, Doubles]:
        world = self.wcs.all_pix2world(*self.to_file(np.asarray(columns), np.asarray(rows)), 0)
        return world[self._order[0]], world[self._order[1]]

    def texts(self, column: float, row: float) -> tuple[str, str]:
        world = self.wcs.all_pix2world([self.to_file(column, row)], 0)[0]
        longitude, latitude = world[self._order]
        if not np.isfinite(world).all():
            return "", ""
        if not self._equatorial:
            decimals = _decimals(self._degrees)
            return f"{longitude:.{decimals}f}", f"{latitude:+.{decimals}f}"
        decimals = _decimals(self._degrees * 3600)
        hours = re.sub("^24", "00", _sexagesimal(longitude % 360 / 15, decimals + 1))
        return hours, "+-"[int(latitude < 0)] + _sexagesimal(abs(latitude), decimals)

    def locate(self, first: str, second: str) -> tuple[float, float]:
        from astropy.wcs import NoConvergence

        world = np.empty(2)
        world[self._order] = (
            _angle(first, self.names[0], 15 if self._equatorial else 1),
            _angle(second, self.names[1], 1),
        )
        try:
            with np.errstate(invalid="ignore"):
                column, row = self.to_file.inverse(*self.wcs.all_world2pix([world], 0)[0])
        except (NoConvergence, ValueError):
            return math.nan, math.nan
        return float(column), float(row)


PIXELS = Plane(("column", "row"), "", (1, 0, -0.5, 0, 1, -0.5))


def world(header: Descriptor) -> System | None:
    """The file's own coordinates, if it has any. For FITS this takes a while."""
    grid = header.grid
    calibrated = ZERO in header.native or grid.stated
    if "fits" in header.native and ((system := _from_fits(header)) or not calibrated):
        return system
    if grid.transform:
        degrees = grid.geographic or (grid.crs or "").startswith(("EPSG:4326", "GEOG"))
        if degrees:
            return Globe(grid.transform, header.width, header.height)
        return Plane(("x", "y"), grid.unit, grid.transform)
    if ZERO in header.native or (grid.pixel_size and (grid.unit or grid.pixel_size != (1, 1))):
        return Plane(("x", "y"), grid.unit, _on_specimen(header))
    return None


def zero_pixel(header: Descriptor) -> tuple[float, float]:
    """The (column, row) at which x and y are 0, where there is no transform. A new grid moves it.

    Unless the file says otherwise, it is the centre of the file's first pixel, as in ImageJ.
    """
    column, row = _between_centres(header.to_base).inverse(*header.native.get(ZERO, (0.0, 0.0)))
    return round(column, 10) + 0.0, round(row, 10) + 0.0


def headings(header: Descriptor) -> tuple[float, ...]:
    """Its HEADINGS. Empty where x runs along its rows, and y along its columns."""
    a, b, _, d, e, _ = _on_specimen(header)
    found = tuple(round(part / math.hypot(*step), 15) + 0.0 for step in ((a, d), (b, e)) for part in step)
    return () if found == (1, 0, 0, 1) else found


def _on_specimen(header: Descriptor) -> Affine:
    (x, y), (column, row) = _base_pixel_size(header), header.native.get(ZERO, (0.0, 0.0))
    a, d, b, e = header.native.get(HEADINGS, (1, 0, 0, 1))
    upright = Affine(x, 0, -x * (column + 0.5), 0, y, -y * (row + 0.5))
    return Affine(a, b, 0, d, e, 0).after(upright).after(header.to_base)


def in_display_window(header: Descriptor) -> Affine:
    """From the pixels of a raster that has a DISPLAY_WINDOW to the coordinates in which that is given."""
    return Affine.shift(*header.native[DATA_WINDOW][:2]).after(header.to_base)


def _between_centres(corners: Affine) -> Affine:
    """The same map, for pixels that are counted by their centres."""
    return Affine.shift(-0.5, -0.5).after(corners).after(Affine.shift(0.5, 0.5))


def _base_pixel_size(header: Descriptor) -> tuple[float, float]:
    """That which `to_base` turns into the raster's own, whose sides are at right angles."""
    (x, y), (a, b, _, d, e, _) = header.grid.pixel_size or (0, 0), header.to_base
    if not x:
        return 1.0, 1.0
    if not (b or d):
        return x / abs(a), y / abs(e)
    squares = np.linalg.lstsq([(a * a, d * d), (b * b, e * e), (a * b, d * e)], [x * x, y * y, 0], rcond=None)
    across, down = np.sqrt(np.abs(squares[0])).tolist()
    return across, down


def distances(grid: Grid, columns: Doubles, rows: Doubles) -> tuple[Doubles, str]:
    """How far each point of a path is from its first, and the unit. On a map in degrees, in metres."""
    across, down = np.diff(columns), np.diff(rows)
    (a, b, d, e), unit = pixel_sides(grid, columns[:-1] + across / 2, rows[:-1] + down / 2)
    return np.concatenate([[0], np.cumsum(np.hypot(a * across + b * down, d * across + e * down))]), unit


def pixel_sides(grid: Grid, columns: Any, rows: Any) -> tuple[tuple[Any, Any, Any, Any], str]:
    """(a, b, d, e) and their unit: at these pixels a column's step leads to (a, d), and a row's to (b, e).

    They are arrays only where they vary, as on a map in degrees, for which they are in metres.
    """
    x, y = grid.pixel_size or (1.0, 1.0)
    sides, unit = (x, 0.0, 0.0, y), grid.unit or ("px" if (x, y) == (1, 1) else "units")
    if grid.transform:
        a, b, _, d, e, f = grid.transform
        if np.allclose((math.hypot(a, d), math.hypot(b, e)), (x, y), rtol=1e-9, atol=0):  # not overridden
            sides = a, b, d, e
        if grid.geographic:
            latitude = np.radians((d and d * (columns + 0.5)) + e * (rows + 0.5) + f)
            metres = (grid.projection or DEGREES).metres
            squared = _ECCENTRICITY_SQUARED * math.isclose(metres, DEGREES.metres, rel_tol=5e-4)
            squeeze = 1 - squared * np.sin(latitude) ** 2
            east, north = metres * np.cos(latitude) / squeeze**0.5, metres * (1 - squared) / squeeze**1.5
            return (east * sides[0], east * sides[1], north * sides[2], north * sides[3]), "m"
    if unit == "deg" and x < 1 / 60:
        return (3600 * sides[0], 3600 * sides[1], 3600 * sides[2], 3600 * sides[3]), "arcsec"
    return sides, unit


def _from_fits(header: Descriptor) -> System | None:
    from astropy.io.fits import Header as Cards
    from astropy.wcs import WCS

    try:
        with noting_warnings():
            wcs = WCS(Cards.fromstring(header.native["fits"]), naxis=2)
            if wcs.has_celestial:
                return Sky(wcs, header)
            if not (header.grid.pixel_size and all(wcs.wcs.ctype)) or any(
                "-" in one for one in wcs.wcs.ctype
            ):
                return None
            (a, b), (d, e) = wcs.pixel_scale_matrix
            c, f = wcs.all_pix2world([(-0.5, -0.5)], 0)[0]
            transform = Affine(a, b, c, d, e, f).after(header.to_base)
            return Plane((wcs.wcs.ctype[0], wcs.wcs.ctype[1]), str(wcs.wcs.cunit[0]), transform)
    except Exception:  # wcslib raises many types, also for distortion tables that lie in other HDUs
        return None


def _decimals(pixel: float) -> int:
    return min(15, max(0, 1 - math.floor(math.log10(pixel) + 1e-9))) if pixel > 0 else 6


def _sexagesimal(value: float, decimals: int) -> str:
    seconds, fraction = divmod(round(value * 3600 * 10**decimals), 10**decimals)
    whole = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{whole}.{fraction:0{decimals}}" if decimals else whole


def _number(text: str, name: str) -> float:
    try:
        value = float(text.strip().replace("−", "-").replace(",", ".").rstrip("°"))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e100:
        raise UsageError(f"{name} must be a number, not '{text}'.")
    return value


def _angle(text: str, name: str, per_unit: float) -> float:
    """Degrees. One number is degrees already; 12:30:45 and 12h30m45s are in units of `per_unit` degrees."""
    parts = [_number(part, name) for part in re.split(r"""[:\s°'"′″hdms]+""", text.strip()) if part]
    if not 1 <= len(parts) <= 3 or not all(0 <= part < 60 for part in parts[1:]):
        raise UsageError(f"{name} must be degrees, or look like 12:30:45.6, not '{text}'.")
    size = sum(abs(part) / 60**place for place, part in enumerate(parts))
    return math.copysign(size, parts[0]) * (per_unit if len(parts) > 1 or "h" in text else 1)
