"""From the pixels of one FITS image to those of another, by way of the sky."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from floatscope.gl import FloatscopeError

from .coordinates import Doubles, Sky

_WCSLIB = threading.Lock()  # it keeps working state in each WCS
_CONVERTIBLE = {"RA": ("ICRS", "FK5", "FK4", "FK4-NO-E"), "GLON": None}  # with the systems that astropy has


def between_skies(first: Sky, other: Sky) -> Callable[[Doubles, Doubles], tuple[Doubles, Doubles]]:
    """By pixels' corners. Raises FloatscopeError for celestial frames that cannot be converted."""
    convert = _conversion(first.wcs, other.wcs)
    own_order, order = ([sky.wcs.wcs.lng, sky.wcs.wcs.lat] for sky in (first, other))

    def locate(x: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
        found = np.full((x.size, 2), np.nan)
        with _WCSLIB, np.errstate(all="ignore"):
            world = first.wcs.all_pix2world(
                np.column_stack(first.to_file(x.ravel() - 0.5, y.ravel() - 0.5)), 0
            )
            if (known := np.isfinite(world).all(axis=1)).any():
                found[known] = _pixels(other.wcs, convert(world[known][:, own_order])[:, order])
        columns, rows = other.to_file.inverse(*found.T)
        return columns.reshape(x.shape) + 0.5, rows.reshape(x.shape) + 0.5

    return locate


def _pixels(wcs: Any, world: Doubles) -> Doubles:
    linear: Doubles = wcs.wcs_world2pix(world, 0)
    if not wcs.has_distortion or not (known := np.isfinite(linear).all(axis=1)).any():
        return linear
    pixels = np.full_like(linear, np.nan)
    pixels[known] = wcs.all_world2pix(world[known], 0, tolerance=1e-8, maxiter=50, adaptive=True, quiet=True)
    # Far outside the image the iteration diverges, and may end anywhere.
    pixels[~(np.abs(wcs.pix2foc(pixels, 0) - linear) < 1e-3).all(axis=1)] = np.nan
    return pixels


def _conversion(first: Any, other: Any) -> Callable[[Doubles], Doubles]:
    """Of (longitude, latitude) pairs in degrees."""
    if _frame(first) == _frame(other):
        return lambda world: world
    from astropy.coordinates import SkyCoord
    from astropy.wcs.utils import wcs_to_celestial_frame

    for kind, system, _ in map(_frame, (first, other)):
        if kind not in _CONVERTIBLE or system not in (_CONVERTIBLE[kind] or [system]):
            frames = f"Its celestial frame is {_title(other)}, and the first's is {_title(first)}."
            raise FloatscopeError(f"{frames} Reproject it first.")
    given, wanted = map(wcs_to_celestial_frame, (first, other))

    def convert(world: Doubles) -> Doubles:
        sky = SkyCoord(world[:, 0], world[:, 1].clip(-90, 90), unit="deg", frame=given)
        place = sky.transform_to(wanted, merge_attributes=False).spherical
        return np.column_stack([place.lon.deg, place.lat.deg])

    return convert


def _frame(wcs: Any) -> tuple[str, str, float]:
    said = wcs.wcs
    if said.lngtyp not in ("RA", "ELON", "HLON"):
        return said.lngtyp, "", 0.0
    return said.lngtyp, said.radesys, 0.0 if said.radesys == "ICRS" else float(np.nan_to_num(said.equinox))


def _title(wcs: Any) -> str:
    return f"{wcs.wcs.lngtyp}/{wcs.wcs.lattyp} {_frame(wcs)[1]}".strip()
