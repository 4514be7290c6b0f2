"""GeoTIFF's tags, read and made without GDAL. crs_keys.py has those of the CRS."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape, unescape
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from floatscope.gl import Descriptor, Grid

from ...data.packing import Packing
from ..captions import layer_captions
from ..geo import rpc
from ..integers import is_picture
from .crs_keys import DIRECTORY, DOUBLES, TEXT, Keys

Tag = tuple[int, str, int, Any, bool]  # one of tifffile's `extratags`

_SCALE, _TIEPOINTS, _MATRIX = 33550, 33922, 34264
_METADATA, _NODATA, _RPCS = 42112, 42113, 50844


def present(page: tifffile.TiffPage) -> bool:
    return any(
        code in page.tags for code in (_SCALE, _TIEPOINTS, _MATRIX, DIRECTORY, _METADATA, _NODATA, _RPCS)
    )


def native(page: tifffile.TiffPage) -> dict[str, Any]:
    """The tags that an export copies: the CRS, and control points where there is no transform."""
    points = _numbers(page, _TIEPOINTS)
    return {"geokeys": Keys.of(page).tags, "control points": points if len(points) > 6 else ()}


def described(header: Descriptor, page: tifffile.TiffPage) -> Descriptor:
    """With the page's place, unit and band names."""
    keys, rpcs = Keys.of(page), _numbers(page, _RPCS)
    crs, transform = keys.crs(), _transform(page)
    header = replace(
        header,
        grid=crs.grid(_moved(transform, -0.5 * keys.at_centres)) if transform else Grid(crs=crs.name),
        native={**native(page), "rpcs": rpcs if len(rpcs) == rpc.COUNT else ()},
        unit=band_items(page, "unittype")[0] or crs.height_unit,
    )
    if not any(names := tuple(band_items(page, "description"))):
        return header
    if header.channels == 1:
        header = replace(header, stack=(*header.stack[:-1], replace(header.stack[-1], labels=names)))
    return replace(header, band_names=names) if len(names) == header.channels else header


def _transform(page: tifffile.TiffPage) -> tuple[float, ...]:
    matrix, scale, tie = (_numbers(page, tag) for tag in (_MATRIX, _SCALE, _TIEPOINTS))
    if len(scale) >= 2 and len(tie) >= 6:
        a, e = scale[0], -abs(scale[1])  # as GDAL does, whatever the sign
        return a, 0.0, tie[3] - a * tie[0], 0.0, e, tie[4] - e * tie[1]
    return tuple(matrix[i] for i in (0, 1, 3, 4, 5, 7)) if len(matrix) == 16 else ()


def _moved(transform: tuple[float, ...], pixels: float) -> tuple[float, ...]:
    """With its origin so far along both axes."""
    a, b, c, d, e, f = transform
    return a, b, c + (a + b) * pixels, d, e, f + (d + e) * pixels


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
    points, keys = list(header.native.get("control points", ())), Keys.for_header(header)
    if header.grid.transform:
        a, b, c, d, e, f = _moved(header.grid.transform, 0.5 * keys.at_centres)
        if b == d == 0 and a > 0 > e:
            yield _SCALE, "d", 3, (a, -e, 0), True
            yield _TIEPOINTS, "d", 6, (0, 0, 0, c, f, 0), True
        else:
            yield _MATRIX, "d", 16, (a, b, 0, c, d, e, 0, f, 0, 0, 0, 0, 0, 0, 0, 1), True
    elif points:
        half = 0.5 * keys.at_centres
        moved = header.to_base.inverse(np.add(points[0::6], half), np.add(points[1::6], half))
        points[0::6], points[1::6] = ((places - half).tolist() for places in moved)
        yield _TIEPOINTS, "d", len(points), points, True
    said = (keys if header.same_quantity else keys.horizontal(header.grid.crs)).tags
    doubles = np.ravel(said.get(DOUBLES, ())).tolist()
    for code, kind, values in (
        (DIRECTORY, "H", said.get(DIRECTORY)),
        (DOUBLES, "d", doubles),
        (_RPCS, "d", rpc.moved(header)),
    ):
        if values:
            yield code, kind, len(values), values, True
    if text := said.get(TEXT):
        yield TEXT, "s", 0, text if isinstance(text, bytes) else text.encode(), True
    if header.dtype.kind == "f":
        yield nodata_tag("nan")
    if not is_picture(header) and (metadata := _band_metadata(header)):
        yield _METADATA, "s", 0, metadata, True


def nodata_tag(value: object) -> Tag:
    return _NODATA, "s", 0, str(value), True


def item(page: tifffile.TiffPage, name: str) -> str:
    """One of GDAL's items about the file as a whole."""
    items = ElementTree.fromstring(page.tags.valueof(_METADATA) or "<none/>")
    return next((one.text or "" for one in items if one.get("name") == name), "")


def _band_metadata(header: Descriptor) -> bytes:
    root = ElementTree.Element("GDALMetadata")
    labels = layer_captions(header) if header.channels == 1 else header.channel_names
    if not header.stack:
        labels = header.channel_names or header.band_names * (len(header.band_names) == header.channels)
    count = len(header.channel_names) or header.layers
    for role, texts in (("description", labels), ("unittype", [header.unit] * count)):
        for sample, text in enumerate(texts):
            if text:  # GDAL unescapes an item once more after parsing the XML
                item = ElementTree.SubElement(root, "Item", name=role.upper(), sample=str(sample), role=role)
                item.text = escape("".join(filter(str.isprintable, text)), quote=False)
    return ElementTree.tostring(root, "unicode").encode() if len(root) else b""


def _numbers(page: tifffile.TiffPage, code: int) -> tuple[float, ...]:
    return tuple(np.ravel(page.tags.valueof(code, ())).tolist())
