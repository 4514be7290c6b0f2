"""Encodings that libtiff decodes and tifffile does not. They are read through GDAL."""

from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from ..contract import ReadRequest, StoredRaster
from ..failures import not_installed
from ..registry import installed
from .segments import LOG_LUV, OLD_JPEG, foreign_encoding


def is_needed(page: tifffile.TiffPage) -> bool:
    if page.is_reduced or not foreign_encoding(page):
        return False
    if page.compression != OLD_JPEG or installed("rasterio"):
        return True
    try:  # tifffile reads those old JPEGs whose strips are whole JPEG files
        next(page.segments(maxworkers=1))
    except Exception:
        return True
    return False


def read(request: ReadRequest, file: tifffile.TiffFile) -> StoredRaster:
    page = file.pages.first
    if not installed("rasterio"):
        raise not_installed(f"its {foreign_encoding(page)}", "rasterio")
    from ..geo import gdal

    source = gdal.read(request, "GTiff")
    if any(not other.aspage().is_reduced for other in file.pages[1:]):
        request.notes.append(f"With {foreign_encoding(page)}, only its first page is read.")
    if page.compression not in LOG_LUV:
        return source
    if page.samplesperpixel == 3:
        request.notes.append("Its channels are CIE X, Y and Z, shown as red, green and blue.")
    source = source.colour or source
    if source.dtype != np.int16:
        return source
    coded = source.fetch
    return replace(
        source, fetch=lambda *region: _linear(coded(*region)), dtype=np.dtype(np.float32), dtype_name="int16"
    )


def _linear(codes: NDArray[Any]) -> NDArray[Any]:
    """Luminance, or XYZ, from what libtiff gives as integers: a sign and a logarithm, then u′ and v′."""
    first = codes[..., 0] if codes.ndim == 3 else codes
    logarithm = first & 0x7FFF
    y = np.where(logarithm > 0, np.exp2((logarithm + 0.5) / 256 - 64), 0) * np.where(first < 0, -1, 1)
    if codes.ndim == 2:
        return y.astype(np.float32)
    u, v = (np.maximum(codes[..., channel], 0) / 2**15 + 2**-16 for channel in (1, 2))
    return np.dstack([y * 9 * u / (4 * v), y, y * (12 - 3 * u - 20 * v) / (4 * v)]).astype(np.float32)
