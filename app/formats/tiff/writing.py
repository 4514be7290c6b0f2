"""Writes a TIFF in its source's flavour, a band at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import tifffile
from numpy.typing import NDArray

from floatscope.gl import RESLICED, Axis, Descriptor, FloatscopeError

from ..access.bands import Bands, as_planes, rebanded, write_flat, write_planes
from ..axis_record import record
from ..captions import layer_captions
from ..geo import rpc
from ..integers import is_picture, nodata_of
from ..units import METRES
from . import calibration, geokeys

# From the range that TIFF leaves for private use. Some readers would reorder rows for an Orientation tag.
RECIPE_TAG, BOTTOM_UP_TAG, AXES_TAG = 65310, 65311, 65312
NODATA_TAG = 65313  # of integers in a file that is no GeoTIFF, for which GDAL's tag alone would make it one
RECIPE_ITEM = "FLOATSCOPE_RECIPE"  # in GDAL's metadata, where GDAL writes the file and drops private tags

SOFTWARE = "Floatscope"

_TILE = 256
_CLASSIC_BYTES = 2**32 - 2**26  # leaves room for the tags
_MAX_BANDS = 65535


def write(path: Path, header: Descriptor, bands: Bands, recipe: str) -> None:
    planes, picture = as_planes(header), is_picture(header)
    flavour = _flavour(planes, named=planes is not header)
    header = header if flavour == "geotiff" else planes  # a GeoTIFF's bands are a pixel's samples
    colour = header.channels > 1 and not header.channel_names
    texts = {RECIPE_TAG: recipe.encode(), AXES_TAG: record(planes).encode()}
    tags: list[geokeys.Tag] = [(code, "B", len(text), text, True) for code, text in texts.items() if text]
    if (nodata := nodata_of(header)) is not None:
        tags += [geokeys.nodata_tag(nodata), *[(NODATA_TAG, "i", 1, nodata, True)] * (flavour != "geotiff")]
    options: dict[str, Any] = {
        "shape": header.shape,
        "dtype": header.dtype,
        "photometric": "rgb" if colour else "minisblack",
        "planarconfig": "contig" if header.channels > 1 else None,
        "extrasamples": ["unassalpha"] if colour and header.channels == 4 else None,
        "software": SOFTWARE,
        "extratags": tags,
    }
    if flavour == "geotiff":
        flat = (Axis("band", header.layers, labels=layer_captions(header)),)
        tags += geokeys.tags(replace(header, stack=flat) if header.stack else header)
        options["metadata"] = None
        if header.channels == 1 and header.layers > 1:
            if header.layers > _MAX_BANDS:
                raise FloatscopeError(f"a GeoTIFF holds at most {_MAX_BANDS:,} bands")
            options |= {"shape": (header.layers, header.height, header.width), "planarconfig": "separate"}
    else:
        options |= _calibrated(header, flavour)
        if header.grid.bottom_up:
            tags.append((BOTTOM_UP_TAG, "H", 1, 1, True))

    tiled = picture or (flavour == "geotiff" and min(header.height, header.width) > _TILE)
    sides = [-(-side // _TILE) * _TILE if tiled else side for side in (header.height, header.width)]
    large = (
        header.layers * (math.prod(sides) * header.channels * header.dtype.itemsize + 512) > _CLASSIC_BYTES
    )
    imagej = flavour == "imagej"
    with tifffile.TiffWriter(
        path, bigtiff=large and not imagej, imagej=imagej, ome=flavour == "ome"
    ) as writer:
        if tiled:
            packing: dict[str, Any] = {
                "compression": "zlib",
                "compressionargs": {"level": 2},
                "predictor": True,
            }
            options |= packing if picture else {}
            writer.write(_tiles(header, bands), tile=(_TILE, _TILE), buffersize=16 << 20, **options)
            return
        # tifffile takes strips only a whole page at a time, so it lays out an empty file to be filled.
        row_bytes = header.width * header.channels * header.dtype.itemsize
        options["rowsperstrip"] = None if imagej else max(1, (256 << 10) // row_bytes)
        place = writer.write(None, returnoffset=True, truncate=large and imagej, **options)
    assert place is not None
    with path.open("rb+") as file:
        file.seek(place[0])
        if header.channels > 1:
            write_flat(file, bands, header.dtype)
        else:
            write_planes(file, bands, header.height, header.dtype)


def omissions(header: Descriptor) -> list[str]:
    if header.native.get("rpcs") and not rpc.moved(header):
        return ["It has no RPCs: its source's cannot describe an image that is turned by this angle."]
    return []


def _flavour(header: Descriptor, *, named: bool) -> str:
    """`named` says that its last axis has a result's named channels, for which a plain TIFF has no field."""
    axes = calibration.letters(header)
    if header.flavour == "ome" and axes is not None:
        return "ome"
    if header.flavour == "cog":
        return "geotiff"
    if header.is_spectrum:  # it lies on no map, and a plain TIFF takes any unit
        return "tiff"
    if header.grid.transform or (header.flavour == "geotiff" and RESLICED not in header.native):
        return "geotiff"
    calibrated = (
        named or header.flavour == "imagej" or (header.grid.pixel_size and header.grid.unit in METRES)
    )
    if (
        header.width == 1 and header.stack and axes is not None
    ):  # elsewhere tifffile takes that 1 for a sample
        return "ome"
    if not calibrated or axes is None or is_picture(header):
        return "tiff"
    # ImageJ's format has no float64 or int32, no float colour and one order of axes.
    fits = header.dtype.char in "fBH" and header.channels == 1 and list(axes) == sorted(axes, key="TZC".index)
    return "imagej" if fits else "ome"


def _calibrated(header: Descriptor, flavour: str) -> dict[str, Any]:
    """tifffile's options for the axes and the pixel size."""
    axes, size = calibration.letters(header), header.grid.pixel_size
    options: dict[str, Any] = {"metadata": {}}
    if flavour == "ome":
        options["metadata"] = calibration.ome_metadata(header, axes or "")
    elif size and all(2**-31 < side < 2**31 for side in size):  # what a rational can hold
        options |= {"resolution": (1 / size[0], 1 / size[1]), "resolutionunit": "none"}
        options["metadata"] = {"pixel_unit": header.grid.unit}
    if flavour == "imagej":
        options["metadata"] = calibration.imagej_metadata(header, axes or "")
    if axes is not None and (flavour != "tiff" or all(axis.name != "layer" for axis in header.stack)):
        options["metadata"]["axes"] = axes + "YX" + "S" * (header.channels > 1)
    return options


def _tiles(header: Descriptor, bands: Bands) -> Iterator[NDArray[Any]]:
    for band in rebanded(header, bands, _TILE):
        for left in range(0, header.width, _TILE):
            yield band[:, left : left + _TILE].copy()  # tifffile may hold it past the next band
