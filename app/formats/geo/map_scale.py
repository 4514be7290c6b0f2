"""How far a projection's scale is from true, for those that terrain stages take to be flat."""

import functools
import re
from dataclasses import replace

from floatscope.gl import Descriptor

from ..registry import installed

# The usual UTM zones are true to 0.1%, which is not worth the time that GDAL takes to load.
_UTM = re.compile(r"EPSG:(32[67]\d\d|269[012]\d|258[23]\d)(\+\d+)?")


def with_scale_error(header: Descriptor) -> Descriptor:
    grid = header.grid
    flat = not grid.geographic and (not grid.projection or grid.projection.kind == "flat")
    if not (flat and grid.crs and grid.transform) or _UTM.fullmatch(grid.crs):
        return header
    error = functools.partial(_scale_error, header.native.get("wkt") or grid.crs)
    return replace(header, grid=replace(grid, scale_error=error))


@functools.lru_cache(maxsize=256)
def _scale_error(crs: str, x: float, y: float) -> float:
    if not installed("rasterio"):
        return 0.0
    from . import gdal

    return gdal.scale_error(crs, x, y)
