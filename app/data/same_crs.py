"""Whether two rasters have one horizontal CRS, however their files spell it."""

import functools
import importlib.util
import io
import re
from typing import Any

import numpy as np

from floatscope.gl import Descriptor

from .notes import noting_warnings

_CODE = re.compile(r"EPSG:(\d+)(\+\d+)?")
_USER_DEFINED = "user-defined"  # a GeoTIFF's, which only its keys describe
_TAG_TYPES = {34735: "H", 34736: "d", 34737: "s"}  # of those keys
_NOT_HORIZONTAL = ("vunits", "vto_meter", "geoidgrids", "geoid_crs", "towgs84", "no_defs", "wktext")


def same_crs(one: Descriptor, other: Descriptor) -> bool | None:
    """Of rasters that have a CRS. None where it takes GDAL to tell, and that is missing or cannot."""
    codes = [_CODE.fullmatch(header.grid.crs or "") for header in (one, other)]
    if _spelling(one) == _spelling(other) or (codes[0] and codes[1] and codes[0][1] == codes[1][1]):
        return True
    same = _by_gdal(_spelling(one), _spelling(other)) if importlib.util.find_spec("rasterio") else None
    return False if same is None and all(codes) else same


def crs_title(header: Descriptor) -> str:
    """Short enough for a message."""
    named = re.match(r'\s*\w+\s*[\[(]\s*"([^"]{1,80})"', header.grid.crs or "")
    return named[1] if named else (header.grid.crs or "")[:80]


def _spelling(header: Descriptor) -> Any:
    """A code, WKT, or GeoTIFF's tags."""
    name = header.grid.crs or ""
    if name == _USER_DEFINED and (tags := header.native.get("geokeys")):
        return tuple(
            (tag, value if isinstance(value, str | bytes) else tuple(np.ravel(value).tolist()))
            for tag, value in tags.items()
        )
    return name if _CODE.fullmatch(name) else header.native.get("wkt") or name


@functools.lru_cache(maxsize=64)
def _by_gdal(*spellings: Any) -> bool | None:
    import rasterio

    try:
        with noting_warnings(), rasterio.Env():
            one, other = map(_parsed, spellings)
            if not (one and other):
                return None
            one, other = _horizontal(one), _horizontal(other)
            datums = {_datum(one), _datum(other)} - {""}
            return bool(one == other or (len(datums) < 2 and _projection(one) == _projection(other) != {}))
    except (ValueError, OSError):
        return None


def _parsed(spelling: Any) -> Any:
    """Never by GDAL's general parser, which would also fetch a URL."""
    import tifffile
    from rasterio import CRS, MemoryFile

    if isinstance(spelling, str):
        return CRS.from_epsg(int(code[1])) if (code := _CODE.fullmatch(spelling)) else CRS.from_wkt(spelling)
    tags = [(tag, _TAG_TYPES[tag], len(value), value, False) for tag, value in spelling]
    tifffile.imwrite(pixel := io.BytesIO(), np.zeros((1, 1), np.uint8), extratags=tags)
    with MemoryFile(pixel.getvalue()) as file, file.open(driver="GTiff") as opened:
        return opened.crs


def _horizontal(crs: Any) -> Any:
    said = crs.to_dict(projjson=True)
    return crs.from_dict(said["components"][0]) if said.get("type") == "CompoundCRS" else crs


def _projection(crs: Any) -> dict[str, Any]:
    said = {key: value for key, value in crs.to_dict().items() if key not in _NOT_HORIZONTAL}
    if datum := said.pop("datum", None):  # which may be given by its ellipsoid alone
        said["ellps"] = {"NAD83": "GRS80", "NAD27": "clrk66"}.get(datum, datum)
    return {key: float(f"{value:.9g}") if isinstance(value, float) else value for key, value in said.items()}


def _datum(crs: Any) -> str:
    """Its letters and digits. Nothing where it has no name."""
    found = re.search(r'(?:DATUM|ENSEMBLE)\["([^"]*)"', crs.to_wkt())
    name = re.sub(r"^d_|[\W_]|ensemble", "", found[1].lower()) if found else ""
    return (
        "" if re.search("unknown|unnamed|notspecified", name) else name.replace("worldgeodeticsystem", "wgs")
    )
