"""TIFF in all its flavours: plain, BigTIFF, ImageJ, OME and GeoTIFF.

A GeoTIFF is handed to GDAL where that is installed, for its sidecars, masks and knowledge of CRSs. Everything
else, and all writing, is tifffile's.
"""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.typing import NDArray

from floatscope.gl import Descriptor, FloatscopeError

from ...data.notes import noting_warnings
from ...data.packing import Packing
from ..access.flat import FlatArray
from ..access.limits import check_size, local_file
from ..access.overviews import overview_region
from ..access.reordered import reordered_source
from ..axis_record import restored
from ..contract import ReadRequest, StoredRaster
from ..geo import rpc
from ..geo.sidecars import with_world_file, world_file
from ..palettes import as_palette
from ..registry import installed
from . import geokeys, libtiff, masks
from .calibration import AXIS_NAMES, Calibration, imagej, ome, plain
from .pages import PageReader, check_whole, listening
from .reshaped import named_plane, series_array
from .writing import AXES_TAG, BOTTOM_UP_TAG, NODATA_TAG, RECIPE_ITEM, RECIPE_TAG, SOFTWARE, omissions, write

__all__ = ["omissions", "read", "recipe", "write"]

_RGB, _PALETTE, _YCBCR = 2, 3, 6
_LAYOUT_TAGS = {273, 279, 320, 324, 325, 330, 347, 50838, 50839, BOTTOM_UP_TAG, AXES_TAG, NODATA_TAG}


def read(request: ReadRequest) -> StoredRaster:
    with listening(request.notes), noting_warnings(request.notes):
        file = tifffile.TiffFile(request.open())
        first = file.pages.first
        check_size((first.imagelength, first.imagewidth))
        source = libtiff.read(request, file) if libtiff.is_needed(first) else _read(request, file)
        header = restored(source.header, first.tags.valueof(AXES_TAG, b""), request.notes)
        return replace(source, header=header)


def _read(request: ReadRequest, file: tifffile.TiffFile) -> StoredRaster:
    with listening(request.notes):  # damage is reported before anything is made of what is left
        first = file.pages.first
        check_whole(first)
        images = _ome_images(file, request) if file.is_ome else []
        if (request.files or file.is_mmstack or file.is_ndtiff) and not file.filehandle.is_file:
            # tifffile looks for the other files of a set only beside a true file, and not a stream.
            file = tifffile.TiffFile(request.resources.enter_context(request.path.open("rb")))
        if _is_appended(file):
            file = tifffile.TiffFile(request.open(), is_shaped=False)
        all_series = [series for series in file.series if not series.keyframe.is_mask]
    auxiliary = request.path.with_name(f"{request.path.name}.aux.xml").is_file()
    placed = geokeys.present(first) or auxiliary or world_file(request.path) or rpc.has_sidecar(request.path)
    geo = placed and not (file.is_ome or file.is_imagej or NODATA_TAG in first.tags)
    if geo:  # tifffile takes an overview for another image unless it is 2 to 4 times smaller than the last
        reduced = [series for series in all_series[1:] if series.keyframe.is_reduced]
        all_series = [series for series in all_series if not any(series is other for other in reduced)]
        all_series[0].levels += [level for series in reduced for level in series.levels]
    if geo and len(all_series) == 1 and len(all_series[0]) == 1 and installed("rasterio"):
        from ..geo import gdal

        source = gdal.read(request, "GTiff")
        if source.colour and _is_colour(first):
            source = source.colour
        if auxiliary:  # it overrides the keys
            return source
        if any(map(math.isinf, source.packings[0].missing)):  # GDAL's reading of a limit that was rounded up
            missing = geokeys.packings(first)[0].missing
            source = replace(source, packings=tuple(replace(one, missing=missing) for one in source.packings))
        return source.described(native={**source.header.native, **geokeys.native(first)})
    if geo and auxiliary:
        request.notes.append("Its .aux.xml is not applied: that needs one page, and `pip install rasterio`.")

    names = {
        f"series {i}" + (f" ({series.name})" if series.name else ""): (str(i), f"series {i}", series.name)
        for i, series in enumerate(all_series)
    }
    # Thumbnails and labels sometimes come first; among comparable images, the first is the main one.
    areas = [series.keyframe.imagelength * series.keyframe.imagewidth for series in all_series]
    main = next(name for name, area in zip(names, areas, strict=True) if 4 * area > max(areas))
    choice = request.choose(names, main)
    number = list(names).index(choice.name)
    if len(names) == 1:
        choice = replace(choice, name="", names=())
    series = all_series[number]
    sizes = dict(zip(series.axes.upper(), series.shape, strict=True))
    if file.is_imagej:
        calibration = imagej(series.keyframe, file.imagej_metadata or {}, sizes, request.notes)
    elif series.kind == "ome" and len(images) == len(all_series):
        calibration = ome(images[number])
    else:
        described = file.shaped_metadata or ({},)
        calibration = plain(series.keyframe, described[min(number, len(described) - 1)], sizes)
    source = _series_source(series, calibration, request, None if geo else named_plane(series))
    flavour = "geotiff" if geo else "imagej" if file.is_imagej else "ome" if file.is_ome else "tiff"
    source = replace(source.described(flavour=flavour, native=calibration.native), choice=choice)
    if not geo:
        return replace(source, packings=geokeys.packings(first)[:1]) if NODATA_TAG in first.tags else source
    source = _georeferenced(source, first)
    if len(all_series) == len(series) == 1:
        source = masks.masked(source, first, request)
    return source if source.header.grid.transform else with_world_file(source, request)


def _is_appended(file: tifffile.TiffFile) -> bool:
    """Whether it is a stack that tifffile wrote a frame at a time, which makes each frame a series."""
    if not file.is_shaped or len(file.series) < 2:
        return False
    first = file.series[0].keyframe
    return all(
        not series.name
        and len(series.levels) == 1
        and series.shape == first.shape
        and series.keyframe.hash == first.hash
        for series in file.series
    )


def recipe(path: Path) -> str | None:
    with listening([]), tifffile.TiffFile(path) as file:
        first = file.pages.first
        return bytes(
            first.tags.valueof(RECIPE_TAG) or bytes.fromhex(geokeys.item(first, RECIPE_ITEM))
        ).decode()


def _ome_images(file: tifffile.TiffFile, request: ReadRequest) -> list[ElementTree.Element]:
    """Each image's Pixels element. The files that they name are checked before tifffile opens them."""
    try:
        root = ElementTree.fromstring(file.ome_metadata or "")
    except ElementTree.ParseError:
        return []
    others = {
        e.get("FileName", "") for e in root.iter() if e.tag.endswith("UUID") and e.text != root.get("UUID")
    }
    request.files.extend(local_file(name, request.path.parent) for name in sorted(others) if name)
    return root.findall("{*}Image/{*}Pixels")


def _series_source(
    series: tifffile.TiffPageSeries,
    calibration: Calibration,
    request: ReadRequest,
    plane: tuple[int, int] | None,
) -> StoredRaster:
    """`plane` gives the axes that are rows and columns, if the pages' own are not."""
    key = series.keyframe
    if plane:
        axes = list(map(calibration.axis, series.axes.upper(), series.shape))
        source = reordered_source(series_array(series, plane), axes, plane)
    else:
        source = _paged_source(series, calibration)
    if key.photometric == _PALETTE:
        request.notes.append("Values are the indices into its colour table.")
        table = np.asarray(key.colormap if key.colormap is not None else [[]] * 3).T
        source = source.described(palette=as_palette(table))
    orientation = key.tags.valueof(274, 1)
    if orientation not in (1, 4):
        request.notes.append(f"Its Orientation tag ({int(orientation)}) is not applied.")
    grid = replace(calibration.grid, bottom_up=orientation == 4 or BOTTOM_UP_TAG in key.tags)
    metadata = {tag.name: tag.value for tag in key.tags.values() if tag.code not in _LAYOUT_TAGS}
    metadata = {name: getattr(value, "name", value) for name, value in metadata.items()}
    if RECIPE_TAG in key.tags:
        metadata["Recipe"] = metadata.pop(str(RECIPE_TAG))
    packings = (Packing(scale=calibration.scale, offset=calibration.offset),)
    colour = source.colour and replace(source.colour, packings=packings, metadata=metadata)
    source = replace(source, packings=packings, metadata=metadata, colour=colour)
    names = calibration.axis("C", 1).labels if source.header.channels == 1 else ()
    return source.described(grid=grid, unit=calibration.unit, band_names=names)


def _paged_source(series: tifffile.TiffPageSeries, calibration: Calibration) -> StoredRaster:
    key, letters = series.keyframe, series.axes.upper()
    planes, depths, height, width, interleaved = key.shaped
    samples = planes * interleaved
    stack = [
        (letter, size) for letter, size in zip(letters, series.shape, strict=True) if letter not in "YXS"
    ]
    # tifffile stores any short axis beside Y and X as a page's samples, and calls three or four of them RGB.
    renamed = samples > 1 and "S" not in letters and [size for _, size in stack[-1:]] == [samples]
    sample = stack.pop()[0] if renamed else "S"
    picture = sample == "C" and (samples == 3 or series.dtype == np.uint8)
    colour = _is_colour(key) and (sample not in AXIS_NAMES or sample == "S" or picture)
    pages = series.size // key.size
    if math.prod(size for _, size in stack) != pages * depths:  # a description that reshapes the pages
        stack = [("Q", pages * depths)]
    if not colour:
        stack.append((sample if sample in AXIS_NAMES else "S", samples))
    axes = tuple(calibration.axis(letter, size) for letter, size in stack)

    def source(header: Descriptor) -> StoredRaster:
        check_size(header.shape, header.layers)
        return StoredRaster(header, _SeriesReader(series, header), series.dtype, series.shape)

    found = source(Descriptor(height, width, axes, samples if colour else 1))
    if not colour and samples in (3, 4):
        return replace(found, colour=source(Descriptor(height, width, axes[:-1], samples)))
    return found


def _is_colour(page: tifffile.TiffPage) -> bool:
    """GDAL labels any four bytes RGBA, and tifffile any three or four planes, so the label is not enough."""
    if page.photometric not in (_RGB, _YCBCR) or (page.shaped[0] > 1 and page.is_shaped):
        return False
    with_alpha = page.software == SOFTWARE or not geokeys.present(page)
    return page.samplesperpixel == 3 or (page.samplesperpixel == 4 and with_alpha)


class _SeriesReader:
    def __init__(self, series: tifffile.TiffPageSeries, header: Descriptor) -> None:
        self._series, self._colour, self._pages = series, header.channels > 1, PageReader()
        key, self._flat = series.keyframe, None
        if series.dataoffset is not None and key.is_final:  # past 4 GiB, ImageJ lists only the first page
            dtype = series.dtype.newbyteorder(cast(Any, key.parent.byteorder))
            shape = (series.size // key.size, *key.shaped)
            self._flat = FlatArray(cast(Any, key.parent.filehandle), series.dataoffset, shape, dtype)
            if key.samplesperpixel == 1:
                self.all_layers = partial(self._flat.__getitem__, ())
        elif (last := series[len(series) - 1]) is not None:
            check_whole(last)

    def __call__(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        planes, depths, _, _, interleaved = self._series.keyframe.shaped
        layer, sample = (layer, 0) if self._colour else divmod(layer, planes * interleaved)
        page, depth = divmod(layer, depths)
        if not self._colour:
            plane, sample = divmod(sample, interleaved)
            return self._read(page, plane, depth, rows, columns)[..., sample]
        parts = [self._read(page, plane, depth, rows, columns) for plane in range(planes)]
        if planes == 1:
            return parts[0]
        return np.ma.masked_array(np.dstack(parts), np.dstack([np.ma.getmaskarray(part) for part in parts]))

    def _read(self, number: int, plane: int, depth: int, rows: slice, columns: slice) -> NDArray[Any]:
        full = self._series.keyframe
        down, across = range(full.imagelength)[rows], range(full.imagewidth)[columns]
        for level in reversed(self._series.levels[1:]):
            size, small = full.shaped[2:4], level.keyframe.shaped[2:4]
            near = len(level) == len(self._series) and overview_region(size, small, rows, columns)
            if near and (page := level[number]) is not None:
                return self._pages.read(page, plane, depth, *near.region)[near.picks]
        if self._flat:
            return self._flat[number, plane, depth, rows, columns]
        if (page := self._series[number]) is None:  # a plane that was never acquired
            return np.ma.masked_array(
                np.zeros((len(down), len(across), full.shaped[-1]), self._series.dtype), True
            )
        return self._pages.read(page, plane, depth, rows, columns)


def _georeferenced(source: StoredRaster, page: tifffile.TiffPage) -> StoredRaster:
    header, packings = geokeys.described(source.header, page), geokeys.packings(page)
    if header.channels > 1 and len(set(packings)) > 1:
        raise FloatscopeError("colour bands with scales of their own need `pip install rasterio`")
    pages = math.prod(source.shape) // page.size
    shape = (*[pages] * (pages > 1), page.samplesperpixel, header.height, header.width)  # as GDAL has it
    colour = source.colour if len(set(packings)) == 1 else None
    return replace(
        source, header=header, packings=packings, shape=shape, colour=colour and _georeferenced(colour, page)
    )
