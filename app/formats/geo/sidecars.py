"""The world file and the CRS that lie beside a raster which is read without GDAL."""

import re
from collections.abc import Sequence
from html import unescape
from pathlib import Path

from floatscope.gl import FloatscopeError, decode_text

from ..contract import ReadRequest, StoredRaster
from ..registry import installed
from .crs import Crs, from_wkt


def world_file(path: Path) -> Path | None:
    suffix = path.suffix
    return _beside(path, f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld") if suffix else None


def with_world_file(source: StoredRaster, request: ReadRequest) -> StoredRaster:
    """`source` in the place that its world file gives, if it has one."""
    if (path := world_file(request.path)) is None:
        return source
    request.files.append(path)
    try:
        a, d, b, e, x, y = map(float, _text(path).replace(",", ".").split()[:6])
    except ValueError:
        raise FloatscopeError(f"{path.name} beside it is not six numbers: remove or repair it") from None
    transform = (a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)  # x and y are a pixel's centre
    return located(source, request, transform)


def located(source: StoredRaster, request: ReadRequest, transform: Sequence[float]) -> StoredRaster:
    """`source` with this transform, in the CRS of the .prj or .aux.xml beside it."""
    crs, wkt = _crs(request)
    native = {"rpcs": source.header.native.get("rpcs"), "wkt": wkt}
    return source.described(
        grid=crs.grid(transform),
        native={name: value for name, value in native.items() if value},
        unit=source.header.unit or crs.height_unit,
    )


def _crs(request: ReadRequest) -> tuple[Crs, str]:
    """And its WKT."""
    wkt = ""
    if path := _beside(request.path, ".prj", f"{request.path.suffix}.aux.xml"):
        request.files.append(path)
        wkt = _text(path)
        if path.suffix.lower() == ".xml":
            wkt = unescape(found[1]) if (found := re.search(r"<SRS\b[^>]*>([^<]*)", wkt)) else ""
    if not path or not wkt:
        return Crs(), ""
    if "[" not in wkt:
        request.notes.append(f"{path.name} is not WKT, so exports carry no CRS.")
        return Crs.of_angles(None) if "GEOGRAPHIC" in wkt.upper() else Crs(), ""
    if not installed("rasterio"):
        return from_wkt(wkt), wkt
    from . import gdal

    crs = gdal.parse_crs(wkt)
    return gdal.described(crs), gdal.wkt_of(crs)


def _beside(path: Path, *suffixes: str) -> Path | None:
    spellings = (case for suffix in suffixes for case in (suffix, suffix.lower(), suffix.upper()))
    return next((other for suffix in spellings if (other := path.with_suffix(suffix)).is_file()), None)


def _text(path: Path) -> str:
    return decode_text(path.read_bytes()).strip()
