"""The axes of a FITS cube beyond its first two: their world coordinates and their layers' names."""

import io
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from astropy.io import fits

from floatscope.gl import Axis

from ..data.notes import noting_warnings
from .units import canonical

LABEL = re.compile(r"LABEL\d+")
_MAX_LABELS = 999  # a keyword has eight characters
_SPECTRAL = ("RESTFRQ", "RESTFREQ", "RESTWAV", "SPECSYS", "VELREF")
_TABLE = "WCS-TAB"
_STOKES = {1: "I", 2: "Q", 3: "U", 4: "V"} | {
    -code: name for code, name in enumerate(("RR", "LL", "RL", "LR", "XX", "YY", "XY", "YX"), 1)
}


def number_in(cards: Any, key: str, default: float = 0.0) -> float:
    value = cards.get(key)
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else default


def is_celestial(cards: Any, number: int, system: str = "") -> bool:
    return bool(re.match(r"RA\b|DEC\b|.L(ON|AT)|..L[NT]-", str(cards.get(f"CTYPE{number}{system}"))))


def ascii_unit(unit: str) -> str:
    return re.sub(r"[^ -~]", "", unit.replace("µ", "u").replace("Å", "Angstrom"))


def read_axis(cards: Any, hdus: Any, number: int, size: int, notes: list[str]) -> Axis:
    """`number` counts from 1, as FITS does. `hdus` may hold a table of coordinates."""
    kind = str(cards.get(f"CTYPE{number}") or "").split("-")[0].strip().lower()
    repeated = any(str(cards.get(f"CTYPE{n}")).lower().startswith(kind) for n in range(3, number))
    axis = Axis(kind if kind and not repeated else "layer" if number == 3 else f"axis {number}", size)
    alone = _alone(cards, number)
    if size == 1 or not ("CRVAL1" in alone or "CDELT1" in alone):
        return axis
    try:
        values, unit = _world(alone, hdus, size)
    except Exception as error:  # wcslib raises many types
        cause = " ".join(str(error).strip().splitlines()[-1:]).rstrip(".")
        notes.append(f"The coordinates along its axis {number} are taken to be linear: {cause}.")
        pixels = np.arange(size) + 1 - number_in(alone, "CRPIX1")
        values, unit = (
            number_in(alone, "CRVAL1") + number_in(alone, "CDELT1", 1) * pixels,
            alone.get("CUNIT1"),
        )
    if kind == "stokes" and all(labels := tuple(_STOKES.get(value, "") for value in values.tolist())):
        axis = replace(axis, labels=labels)
    return replace(axis.at(values), unit=canonical(unit))


def _alone(cards: Any, number: int) -> Any:
    """A header with this axis as its only one, so that nothing about the others can stop wcslib."""
    alone = fits.Header([(key, cards[key]) for key in _SPECTRAL if key in cards])
    for key in cards:
        if found := re.fullmatch(rf"(CTYPE|CUNIT|CRVAL|CRPIX|P[SV]){number}(_\d+|)", key):
            alone[f"{found[1]}1{found[2]}"] = cards[key]
    whole, scale, matrix = f"CD{number}_{number}", f"CDELT{number}", f"PC{number}_{number}"
    if any(key in cards for key in (whole, scale, matrix)):
        alone["CDELT1"] = number_in(cards, whole, number_in(cards, scale, 1) * number_in(cards, matrix, 1))
    return alone


def _world(cards: Any, hdus: Any, size: int) -> tuple[Any, str]:
    """As astropy gives them, which for a spectral axis is in SI units."""
    from astropy.wcs import WCS

    with noting_warnings():
        wcs = WCS(cards, hdus, translate_units="s")  # old headers write M/S, and mean no siemens
        values = wcs.wcs_pix2world(np.arange(size)[:, np.newaxis], 0)[:, 0]
        unit = wcs.wcs.cunit[0].to_string()
    if not np.isfinite(values).all():
        raise ValueError("some are not finite")
    return values, unit


def describe(cards: Any, axes: Mapping[int, Axis], name: str) -> bytes:
    """Adds cards for what `cards` does not yet say of `axes`, which go by their numbers.

    `name` is that of a single image.
    Returns the extensions that must follow the data: a table for each axis that is unevenly spaced.
    """
    tables: list[Any] = []
    for number, axis in axes.items():
        said = str(cards.get(f"CTYPE{number}", ""))
        described = said or any(f"{stem}{number}" in cards for stem in ("CRVAL", "CDELT", f"CD{number}_"))
        if not axis.placed or (described and not said.endswith("-TAB")):
            continue
        kind, values = re.sub(r"[^A-Z0-9_]", "", axis.name.upper()), axis.positions
        straight = values[0] + (axis.step or 0) * np.arange(axis.size)
        linear = np.abs(values - straight).max() <= 1e-6 * abs(axis.step or 0)
        for key in (f"CD{number}_{number}", f"PC{number}_{number}", *(f"PS{number}_{n}" for n in range(3))):
            cards.remove(key, ignore_missing=True)
        if not linear:
            column = fits.Column(
                "COORDS", f"{axis.size}D", dim=f"(1,{axis.size})", array=values[None, :, None]
            )
            tables.append(fits.BinTableHDU.from_columns([column], name=_TABLE, ver=len(tables) + 1))
            cards.update({f"PS{number}_0": _TABLE, f"PS{number}_1": "COORDS", f"PV{number}_1": len(tables)})
        cards[f"CTYPE{number}"] = kind if linear else f"{kind[:4]:-<4}-TAB"
        cards[f"CUNIT{number}"] = ascii_unit(canonical(axis.unit))
        cards[f"CRPIX{number}"] = 1.0
        cards[f"CRVAL{number}"] = values[0] if linear else 1.0
        step = (axis.step or 1.0) if linear else 1.0
        cards[f"CD{number}_{number}" if "CD1_1" in cards else f"CDELT{number}"] = step
        if axis.epoch:
            cards[f"CNAME{number}"] = ascii_unit(axis.full_unit)
    named = [axis for axis in axes.values() if axis.labels and axis.size <= _MAX_LABELS]
    for index, label in enumerate(named[-1].labels if named else filter(None, [name]), 1):
        cards[f"LABEL{index}"] = ascii_unit(label)
    if not tables:
        return b""
    cards.insert(0, ("EXTEND", True))
    primary, written = fits.PrimaryHDU(), io.BytesIO()
    fits.HDUList([primary, *tables]).writeto(written)
    return written.getvalue()[len(primary.header.tostring()) :]
