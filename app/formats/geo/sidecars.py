"""The world file and the CRS that lie beside a raster which is read without GDAL."""

import re
from collections.abc import Sequence
from html import unescape
from pathlib import Path

from floatscope.gl import FloatscopeError, Grid, decode_text

from ..contract import ReadRequest, StoredRaster
from ..registry import installed
from .wkt import crs_name, in_metres, is_geographic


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
    grid, wkt = _grid(request, transform)
    return source.described(grid=grid, native={"wkt": wkt} if wkt else {})


def _grid(request: ReadRequest, transform: Sequence[float]) -> tuple[Grid, str]:
    wkt = ""
    if path := _beside(request.path, ".prj", f"{request.path.suffix}.aux.xml"):
        request.files.append(path)
        wkt = _text(path)
        if path.suffix.lower() == ".xml":
            wkt = unescape(found[1]) if (found := re.search(r"<SRS\b[^>]*>([^<]*)", wkt)) else ""
    if not path or not wkt:
        return Grid.from_transform(transform), ""
    if "[" not in wkt:
        request.notes.append(f"{path.name} is not WKT, so exports carry no CRS.")
        return Grid.from_transform(transform, geographic="GEOGRAPHIC" in wkt.upper()), ""
    if not installed("rasterio"):
        return Grid.from_transform(transform, crs_name(wkt), "m" * in_metres(wkt), is_geographic(wkt)), wkt
    from . import gdal

    crs = gdal.parse_crs(wkt)
    return gdal.located(transform, crs), crs.to_wkt()


def _beside(path: Path, *suffixes: str) -> Path | None:
    spellings = (case for suffix in suffixes for case in (suffix, suffix.lower(), suffix.upper()))
    return next((other for suffix in spellings if (other := path.with_suffix(suffix)).is_file()), None)


def _text(path: Path) -> str:
    return decode_text(path.read_bytes()).strip()
