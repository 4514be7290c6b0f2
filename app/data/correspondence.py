"""Where the pixels of one raster lie among those of another, by the coordinates that their files give."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from floatscope.gl import DEGREES, Affine, Descriptor, FloatscopeError, Grid, metres_in

from .coordinates import DISPLAY_WINDOW, ZERO, Doubles, Plane, Sky, in_display_window, world
from .same_crs import crs_title, same_crs
from .sky_pairs import between_skies

Locate = Callable[[Doubles, Doubles], tuple[Doubles, Doubles]]  # by pixels' corners; NaN for nowhere

TOLERANCE = 2e-3  # of a pixel: text and float32 leave coordinates this far from the lattice that they mean
_STRAIGHT = 1e-4  # of a pixel: how closely an affine map must follow two projections to stand for them
_SAMPLES = 65  # along each side


@dataclass(frozen=True)
class Correspondence:
    """From the first raster's pixels to the other's."""

    locate: Affine | Locate  # an Affine wherever that is enough
    steps: tuple[float, float]  # how many of the other's pixels a column, and a row, of the first spans
    overlaps: bool
    period: int = 0  # of the other's columns, where they are longitudes
    notes: tuple[str, ...] = ()


def correspondence(first: Descriptor, other: Descriptor) -> Correspondence | None:
    """None where either has no coordinates. Raises FloatscopeError where they are in different systems."""
    if DISPLAY_WINDOW in first.native or DISPLAY_WINDOW in other.native:
        return _in_frame(first, other)
    if not (_may_be_placed(first) and _may_be_placed(other)):
        return None
    if first.grid.transform and other.grid.transform:
        return _on_map(first, other)
    systems = world(first), world(other)
    match systems:
        case Sky() as one, Sky() as another:
            return _curved(first, other, between_skies(one, another), between_skies(another, one))
        case (Sky(), Plane()) | (Plane(), Sky()) if first.grid.crs or other.grid.crs:
            raise FloatscopeError("One of them lies on the sky, and the other on a map.")
        case Plane() as one, Plane() as another if one.names == another.names:
            return _straight(first, other, _between(one.affine, one.unit, another.affine, another.unit))
    return None


def seems_placed(header: Descriptor) -> bool:
    """Whether a user would take it to have a place on the map or the sky, usable or not."""
    native = header.native
    on_sky = re.search(r"CTYPE1  = '.{4}-", native.get("fits", ""))
    return bool(
        header.grid.transform or on_sky or native.get("rpcs") or len(native.get("control points", ()))
    )


def _may_be_placed(header: Descriptor) -> bool:
    """A bare pixel size is no place, and one that the user gave has moved any place that has no CRS."""
    grid, native = header.grid, header.native
    if "fits" in native and "CTYPE1" in native["fits"]:
        return True
    return bool((grid.transform or ZERO in native) and (grid.crs or not grid.overridden))


def _in_frame(first: Descriptor, other: Descriptor) -> Correspondence | None:
    """An OpenEXR frame pairs with another of its size, or with a plain image of that size."""

    def frame(header: Descriptor) -> tuple[tuple[int, int], Affine]:
        if not (window := header.native.get(DISPLAY_WINDOW)):
            return (header.width, header.height), Affine()
        to_frame = Affine.shift(-window.left, -window.top).after(in_display_window(header))
        return (window.width, window.height), to_frame

    (size, own), (other_size, others) = frame(first), frame(other)
    return _straight(first, other, others.inverse.after(own)) if size == other_size else None


def _on_map(first: Descriptor, other: Descriptor) -> Correspondence:
    grid, other_grid = first.grid, other.grid
    notes: tuple[str, ...] = ()
    assert grid.transform
    assert other_grid.transform
    own, others = Affine(*grid.transform), Affine(*other_grid.transform)
    warp = "Reproject it first, as gdalwarp does."
    if grid.crs and other_grid.crs:
        titles = f"Its CRS is {crs_title(other)}, and the first's is {crs_title(first)}."
        if (same := same_crs(first, other)) is None:
            raise FloatscopeError(
                f"{titles} `pip install rasterio` can tell whether they are one. If not: {warp}"
            )
        if not same:
            raise FloatscopeError(f"{titles} {warp}")
        to_other = _between(own, "", others, "")
    else:
        if _in_degrees(grid) != _in_degrees(other_grid) and grid.unit and other_grid.unit:
            raise FloatscopeError(f"One of them is in degrees, and the other is not. {warp}")
        if grid.crs or other_grid.crs:
            notes = (
                f"Only one of it and the first has a CRS, so both are taken to be in {_title(first, other)}.",
            )
        to_other = _between(own, grid.unit, others, other_grid.unit)
    if (_in_degrees(grid) or _in_degrees(other_grid)) and not (others.b or others.d):
        return _around_globe(first, other, to_other, 360 / abs(others.a), notes)
    return _straight(first, other, to_other, notes)


def _title(first: Descriptor, other: Descriptor) -> str:
    return crs_title(first) or crs_title(other)


def _in_degrees(grid: Grid) -> bool:
    """Also after the user has given it a pixel size in metres."""
    degrees = grid.geographic or (grid.crs or "").startswith(("EPSG:4326", "GEOG"))
    return degrees and math.isclose((grid.projection or DEGREES).radius, DEGREES.radius)


def _between(own: Affine, unit: str, others: Affine, other_unit: str) -> Affine:
    if not (own.determinant and others.determinant):
        raise FloatscopeError("The coordinates of one of them put all its pixels on a line.")
    lengths = metres_in(unit), metres_in(other_unit)
    if unit and other_unit and unit != other_unit and not all(lengths):
        raise FloatscopeError(f"Its coordinates are in {other_unit}, and the first's in {unit}.")
    factor = lengths[0] / lengths[1] if all(lengths) else 1.0
    return others.inverse.after(Affine(*(factor * part for part in own)))


def _straight(
    first: Descriptor, other: Descriptor, to_other: Affine, notes: tuple[str, ...] = (), period: int = 0
) -> Correspondence:
    to_other = to_other.on_lattice(max(first.width, first.height), TOLERANCE) or to_other
    a, b, _, d, e, _ = to_other
    shifts = (-period, 0, period)
    overlaps = any(_meet(first, other, Affine.shift(shift, 0).after(to_other)) for shift in shifts)
    return Correspondence(to_other, (math.hypot(a, d), math.hypot(b, e)), overlaps, period, notes)


def _meet(first: Descriptor, other: Descriptor, to_other: Affine) -> bool:
    """Two parallelograms lie apart only if a side of one of them parts them."""
    return bool(
        to_other.covering(first.extent.region()).within(other.extent.region()).area
        and to_other.inverse.covering(other.extent.region()).within(first.extent.region()).area
    )


def _around_globe(
    first: Descriptor, other: Descriptor, to_other: Affine, turn: float, notes: tuple[str, ...]
) -> Correspondence:
    """Longitudes that are whole turns apart are one place. A `turn` is in the other's columns."""
    whole = abs(turn - round(turn)) <= max(TOLERANCE, 2e-7 * turn)
    turn = round(turn) if whole else turn
    middle = to_other(first.width / 2, first.height / 2)[0] - other.width / 2
    to_other = Affine.shift(-turn * round(middle / turn), 0).after(to_other)
    nearest = _straight(first, other, to_other, notes, int(turn) if whole else 0)
    if whole or not any(_meet(first, other, Affine.shift(x, 0).after(to_other)) for x in (-turn, turn)):
        return nearest

    def locate(x: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
        x, y = to_other(x, y)
        return np.where((x >= 0) & (x < other.width), x, x % turn), y

    return Correspondence(locate, nearest.steps, overlaps=True, notes=notes)


def _curved(first: Descriptor, other: Descriptor, there: Locate, back: Locate) -> Correspondence:
    """Cutouts of one image, and most maps about one point, turn out to differ by an affine map."""
    own = _samples(first)
    found = np.stack(there(*own))
    known = np.isfinite(found).all(axis=0)
    if known.sum() >= known.size / 4 and min(first.width, first.height) > 1:
        given = np.stack([*own, np.ones(known.size)])[:, known].T
        fitted = np.linalg.lstsq(given, found[:, known].T, rcond=None)[0]
        if np.abs(given @ fitted - found[:, known].T).max() < _STRAIGHT:
            straight = _straight(first, other, to_other := Affine(*fitted.T.ravel().tolist()))
            if known.all() or to_other.on_lattice(max(first.width, first.height), TOLERANCE):
                return straight
    # Either may be so much smaller that it falls between the samples of the other.
    returned = np.stack(back(*_samples(other)))
    x, y = np.hstack([own[:, _inside(found, other)], returned[:, _inside(returned, first)]])
    if not x.size:
        return Correspondence(there, (1.0, 1.0), overlaps=False)
    here = np.stack(there(x, y))
    spans = (np.hypot(*(np.stack(there(*moved)) - here)) for moved in ((x + 1, y), (x, y + 1)))
    across, down = (float(np.median(np.nan_to_num(span, nan=1.0))) for span in spans)
    return Correspondence(there, (across, down), overlaps=True)


def _samples(header: Descriptor) -> Doubles:
    sides = (np.linspace(0.5, side - 0.5, _SAMPLES) for side in (header.width, header.height))
    return np.reshape(np.meshgrid(*sides), (2, -1))


def _inside(points: Doubles, header: Descriptor) -> np.ndarray:
    return np.asarray(((points >= 0) & (points < [[header.width], [header.height]])).all(axis=0))
