"""GeoTIFF's tags, read and made without GDAL wherever that is possible."""

import io
import itertools
import re
from collections.abc import Iterator
from html import escape, unescape
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from floatscope.gl import Descriptor, Grid

from ...data.notes import noting_warnings
from ...data.packing import Packing
from ..failures import not_installed
from ..geo.wkt import is_geographic
from ..registry import installed

Tag = tuple[int, str, int, Any, bool]  # one of tifffile's `extratags`

_SCALE, _TIEPOINTS, _MATRIX = 33550, 33922, 34264
_DIRECTORY, _DOUBLES, _TEXT = 34735, 34736, 34737
_METADATA, _NODATA = 42112, 42113
_MODEL, _RASTER, _GEOGRAPHIC_CRS, _PROJECTED_CRS, _LINEAR_UNIT = 1024, 1025, 2048, 3072, 3076
_CITATION, _VERTICAL = 1026, range(4096, 5120)
_USER_DEFINED = 32767
_UNITS = {9001: "m", 9002: "ft", 9003: "ft", 9036: "km"}


def present(page: tifffile.TiffPage) -> bool:
    return any(code in page.tags for code in (_SCALE, _TIEPOINTS, _MATRIX, _DIRECTORY, _METADATA, _NODATA))


def native(page: tifffile.TiffPage) -> dict[str, Any]:
    """The tags that an export copies: the CRS, and control points where there is no transform."""
    kept = {code: page.tags.valueof(code) for code in (_DIRECTORY, _DOUBLES, _TEXT) if code in page.tags}
    points = _numbers(page, _TIEPOINTS)
    return {"geokeys": kept, "control points": points if len(points) > 6 else ()}


def grid(page: tifffile.TiffPage) -> Grid:
    directory = _numbers(page, _DIRECTORY)
    keys = {int(directory[i]): int(directory[i + 3]) for i in range(4, len(directory) - 3, 4)}
    geographic = keys.get(_MODEL) == 2
    code = keys.get(_GEOGRAPHIC_CRS if geographic else _PROJECTED_CRS, _USER_DEFINED)
    crs = f"EPSG:{code}" if 0 < code < _USER_DEFINED else "user-defined" if _MODEL in keys else None
    matrix, scale, tie = (_numbers(page, tag) for tag in (_MATRIX, _SCALE, _TIEPOINTS))
    if len(scale) >= 2 and len(tie) >= 6:
        a, b, d, e = scale[0], 0.0, 0.0, -abs(scale[1])  # as GDAL does, whatever the sign
        c, f = tie[3] - a * tie[0], tie[4] - e * tie[1]
    elif len(matrix) == 16:
        a, b, _, c, d, e, _, f = matrix[:8]
    else:
        return Grid(crs=crs)
    if keys.get(_RASTER) == 2:  # the coordinates are those of pixel centres
        c, f = c - (a + b) / 2, f - (d + e) / 2
    unit = _UNITS.get(keys.get(_LINEAR_UNIT, 9001), "") if crs else ""
    return Grid.from_transform((a, b, c, d, e, f), crs, unit, geographic)


def band_items(page: tifffile.TiffPage, role: str) -> list[str]:
    """Each band's "scale", "offset", "description" or "unittype"; empty where it has none."""
    items = ElementTree.fromstring(page.tags.valueof(_METADATA) or "<none/>")
    found = {item.get("sample"): unescape(item.text or "") for item in items if item.get("role") == role}
    return [found.get(str(sample), "") for sample in range(page.samplesperpixel)]


def packings(page: tifffile.TiffPage) -> tuple[Packing, ...]:
    # tifffile's own `page.nodata` is 0 where it cannot cast the tag, and where there is none.
    text = str(page.tags.valueof(_NODATA) or "").strip().replace(",", ".")
    missing = () if not text or "#" in text else (int(text) if text.lstrip("-").isdigit() else float(text),)
    pairs = zip(band_items(page, "scale"), band_items(page, "offset"), strict=True)
    return tuple(Packing(missing, float(scale or 1), float(offset or 0)) for scale, offset in pairs)


def tags(header: Descriptor) -> Iterator[Tag]:
    """The tags that put `header` on the map, and describe its bands."""
    points = list(header.native.get("control points", ()))
    if header.grid.transform:
        a, b, c, d, e, f = header.grid.transform
        if b == d == 0 and a > 0 > e:
            yield _SCALE, "d", 3, (a, -e, 0), True
            yield _TIEPOINTS, "d", 6, (0, 0, 0, c, f, 0), True
        else:
            yield _MATRIX, "d", 16, (a, b, 0, c, d, e, 0, f, 0, 0, 0, 0, 0, 0, 0, 1), True
    elif points:
        points[0::6] = [column - header.origin[1] for column in points[0::6]]
        points[1::6] = [row - header.origin[0] for row in points[1::6]]
        yield _TIEPOINTS, "d", len(points), points, True
    keys = header.native.get("geokeys") or _keys_for(header)
    if directory := list(keys.get(_DIRECTORY, ())):
        directory = directory if header.same_quantity else _horizontal(directory)
        for i in range(4, len(directory) - 3, 4):
            if directory[i] == _RASTER and header.grid.transform:
                directory[i + 3] = 1  # a Grid's transform is that of pixel corners
        yield _DIRECTORY, "H", len(directory), directory, True
    if _DOUBLES in keys:
        doubles = keys[_DOUBLES] if isinstance(keys[_DOUBLES], tuple) else (keys[_DOUBLES],)
        yield _DOUBLES, "d", len(doubles), doubles, True
    if _TEXT in keys:
        yield _TEXT, "s", 0, keys[_TEXT].encode(), True
    if header.dtype.kind == "f":
        yield _NODATA, "s", 0, "nan", True
        if metadata := _band_metadata(header):
            yield _METADATA, "s", 0, metadata, True


def _horizontal(directory: list[int]) -> list[int]:
    """Without the vertical CRS, from which GDAL would take the unit of values that are no longer heights."""
    entries = [directory[i : i + 4] for i in range(4, len(directory) - 3, 4)]
    kept = [entry for entry in entries if entry[0] not in _VERTICAL]
    if len(kept) < len(entries):  # the citation names the compound CRS
        kept = [entry for entry in kept if entry[0] != _CITATION]
    return [*directory[:3], len(kept), *itertools.chain(*kept)]


def _keys_for(header: Descriptor) -> dict[int, Any]:
    """The key tags for a CRS that did not come from a GeoTIFF."""
    crs = header.native.get("wkt") or header.grid.crs
    if not crs:
        return {}
    if crs == "EPSG:4326":
        return _epsg_keys(4326, geographic=True)
    if not installed("rasterio"):
        code = re.fullmatch(r"EPSG:(\d+)", header.grid.crs or "")
        if code and int(code[1]) < _USER_DEFINED and re.match("PROJ|GEOG", crs):
            return _epsg_keys(int(code[1]), geographic=is_geographic(crs))
        raise not_installed("putting this CRS into a GeoTIFF", "rasterio")
    from ..geo.gdal import sample_geotiff

    with noting_warnings(), tifffile.TiffFile(io.BytesIO(sample_geotiff(crs))) as sample:
        return dict(native(sample.pages.first)["geokeys"])


def _epsg_keys(code: int, *, geographic: bool) -> dict[int, Any]:
    model, key = (2, _GEOGRAPHIC_CRS) if geographic else (1, _PROJECTED_CRS)
    return {_DIRECTORY: (1, 1, 0, 3, _MODEL, 0, 1, model, _RASTER, 0, 1, 1, key, 0, 1, code)}


def _band_metadata(header: Descriptor) -> bytes:
    root = ElementTree.Element("GDALMetadata")
    labels = header.stack[0].labels if len(header.stack) == 1 else ()
    for role, texts in (("description", labels), ("unittype", [header.unit] * header.layers)):
        for sample, text in enumerate(texts):
            if text:  # GDAL unescapes an item once more after parsing the XML
                item = ElementTree.SubElement(root, "Item", name=role.upper(), sample=str(sample), role=role)
                item.text = escape("".join(filter(str.isprintable, text)), quote=False)
    return ElementTree.tostring(root, "unicode").encode() if len(root) else b""


def _numbers(page: tifffile.TiffPage, code: int) -> tuple[float, ...]:
    return tuple(np.ravel(page.tags.valueof(code, ())).tolist())
