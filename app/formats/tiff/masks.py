"""GDAL's ways to mark no data besides a value, for a GeoTIFF that is read without GDAL."""

from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from ..contract import ReadRequest, StoredRaster
from .pages import PageReader

ALPHA_NOTE = "Its second band is alpha: where that is 0, the first has no data."
_ALPHA = ((1,), (2,))  # as ExtraSamples has it


def masked(source: StoredRaster, page: tifffile.TiffPage, request: ReadRequest) -> StoredRaster:
    """`source`, which reads `page`, with its mask page, its .msk file or its alpha band applied."""
    mask, pages = _mask_page(page, request), PageReader()
    with_alpha = page.samplesperpixel == 2 and page.extrasamples in _ALPHA
    if with_alpha:
        request.notes.append(ALPHA_NOTE)
    elif mask is None:
        return source

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        values = source.fetch(layer, rows, columns)
        if mask is not None:
            holes = np.ma.filled(pages.read(mask, 0, 0, rows, columns), 0) == 0
            holes = np.broadcast_to(holes if values.ndim == 3 else holes[..., 0], values.shape)
            values = np.ma.masked_array(values, holes.copy())
        if with_alpha and layer == 0:
            values = np.ma.masked_array(values, source.fetch(1, rows, columns) == 0)
        return values

    return replace(source, fetch=fetch, colour=source.colour and masked(source.colour, page, request))


def _mask_page(page: tifffile.TiffPage, request: ReadRequest) -> tifffile.TiffPage | None:
    found = [series.keyframe for series in page.parent.series if series.keyframe.is_mask]
    if (path := request.path.with_name(f"{request.path.name}.msk")).is_file():
        request.files.append(path)
        found.append(tifffile.TiffFile(replace(request, path=path).open()).pages.first)
    return next((each for each in found if each.shape == (page.imagelength, page.imagewidth)), None)
