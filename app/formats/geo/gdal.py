"""Reads through GDAL, for the formats whose own library that is.

GDAL opens whatever a file points it to, with any driver, and some drivers use the network. So every file is
opened with one named driver, and only after its sidecars have been looked at.
"""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from html import unescape
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
import tifffile
from numpy.typing import NDArray
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from floatscope.gl import Axis, Descriptor, FloatscopeError, Grid

from ...data.notes import noting_warnings
from ...data.packing import Packing
from ..access import parallel
from ..access.arrays import MAX_BAND_BYTES
from ..access.limits import check_size
from ..contract import ReadRequest, StoredRaster
from ..failures import silencing_stderr
from ..palettes import as_palette
from ..registry import BY_KEY
from ..tiff.masks import ALPHA_NOTE
from ..tiff.pages import check_whole, listening
from . import rpc
from .crs import Crs, from_wkt

Listing = Mapping[str, Sequence[str]]  # a folder's names by their lower case, as GDAL matches them

_CACHE_BYTES = 64 << 20  # GDAL's own default is a twentieth of the machine's memory
_SETTINGS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    "OGR_SQLITE_ALLOW_EXTERNAL_ACCESS": "NO",
}
_NO_TRANSFORM = (1, 0, 0, 0, 1, 0)  # what GDAL gives for none
_BODY = ("datum", "ellps", "a", "b", "rf", "R")  # PROJ's terms
_DATUM_SHIFTS = ("towgs84", "nadgrids", "geoidgrids")
_STEP_METRES = 10
_PROCESS = os.getpid()  # a fork of it would wait forever for GDAL's threads, which it has not inherited
_RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


def _environment(band_bytes: int = 0) -> Any:
    size = max(_CACHE_BYTES, band_bytes) if band_bytes <= MAX_BAND_BYTES else _CACHE_BYTES
    cache = {} if "GDAL_CACHEMAX" in os.environ else {"GDAL_CACHEMAX": size}
    return rasterio.Env(**_SETTINGS, **cache)


def _options(driver: str) -> dict[str, object]:
    """A GeoTIFF is decoded on all cores. A GRIB's index file may be out of date."""
    if driver == "GRIB":
        return {"USE_IDX": "NO"}
    wanted = driver == "GTiff" and "GDAL_NUM_THREADS" not in os.environ and os.getpid() == _PROCESS
    return {"NUM_THREADS": parallel.cores()} if wanted else {}


def read(request: ReadRequest, driver: str, path: Path | None = None) -> StoredRaster:
    """Opens `path`, or else the request's own, with bands as layers."""
    return source_of(opened(request, driver, path or request.path), request)


def opened(request: ReadRequest, driver: str, path: Path, **options: str) -> Any:
    """rasterio's dataset, which is closed with the request's resources."""
    request.files.extend(sidecars(path))
    with _environment() as environment, noting_warnings():  # rasterio warns of files that have no transform
        if driver not in environment.drivers():
            raise FloatscopeError(f"it needs GDAL's driver {driver}, which this build of rasterio lacks")
        with silencing_stderr():  # rasterio prints a traceback if GDAL quotes bytes that are not UTF-8
            file = rasterio.open(path, driver=driver, **_options(driver), **options)
        request.resources.callback(file.close)
        refuse_redirection(path, " ".join(file.tags(ns="OVERVIEWS")))  # before GDAL looks for overviews
    return file


def source_of(file: Any, request: ReadRequest) -> StoredRaster:
    with _environment(), noting_warnings():
        if not file.count:
            raise FloatscopeError("it has no bands")
        check_size((file.count, file.height, file.width))
        if file.driver != "VRT":  # to list a mosaic's files, GDAL would open them all
            request.files.extend(map(Path, file.files))
        return _source(file, request.notes)


def tables(file: Any) -> list[str]:
    """The rasters of a GeoPackage that has several."""
    with _environment():
        names = (name for key, name in file.tags(ns="SUBDATASETS").items() if key.endswith("_NAME"))
        return [name.rpartition(":")[2] for name in names]


def band_tags(file: Any) -> list[dict[str, str]]:
    with _environment():
        return [file.tags(band) for band in file.indexes]


def xml_metadata(file: Any) -> list[str]:
    """The XML documents that a file carries, such as a JPEG 2000's boxes."""
    with _environment(), suppress(UnicodeDecodeError):  # rasterio takes them all for UTF-8
        spaces = [space for space in file.tag_namespaces() if space.startswith("xml:")]
        return [text for space in spaces for text in file.tags(ns=space).values()]
    return []


def sidecars(path: Path, neighbours: Listing | None = None) -> list[Path]:
    """The overviews, masks and metadata that GDAL would open with `path`. Refuses any that could lead on.

    `neighbours` is the listing of its folder, if that is at hand.
    """
    if path.is_file() and is_tiff(path):
        with listening([]), tifffile.TiffFile(path) as file:
            refuse_redirection(path, str(file.pages.first.tags.valueof(42112, "")))
    neighbours = neighbours or listing(path.parent)
    wanted = [f"{path.stem}.aux", *(path.name + suffix for suffix in (".ovr", ".msk", ".aux", ".aux.xml"))]
    found = [path.with_name(name) for key in wanted for name in neighbours.get(key.lower(), ())]
    for sidecar in tuple(found):
        if sidecar.suffix.lower() == ".xml":
            refuse_redirection(sidecar, xml_text(sidecar))
        elif sidecar.suffix.lower() == ".aux":
            if starts_with_markup(sidecar):
                raise FloatscopeError(f"{sidecar.name} beside it is not an ERDAS file: remove or rebuild it")
        elif is_tiff(sidecar):
            found += sidecars(sidecar, neighbours)
        else:
            raise FloatscopeError(f"{sidecar.name} beside it is not a TIFF: remove or rebuild it")
    return found


def listing(folder: Path) -> Listing:
    names = defaultdict(list)
    for name in os.listdir(folder):  # noqa: PTH208 (a Path for each takes longer than opening a tile)
        names[name.lower()].append(name)
    return names


def starts_with_markup(path: Path) -> bool:
    """GDAL picks a driver by a file's first bytes, and XML or JSON there could describe a web service."""
    with path.open("rb") as file:
        return bool(re.search(rb'<[A-Za-z_:]{5}|\{\s*"\w', file.read(1024).partition(b"\0")[0]))


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(BY_KEY["tiff"].signature or b"", file.read(4)))


def xml_text(path: Path) -> str:
    """An XML file as GDAL reads it: as UTF-8, whatever it declares. A check must see the same text."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def refuse_redirection(path: Path, xml: str) -> None:
    if "overview_file" in unescape(unescape(xml)).lower():
        raise FloatscopeError(
            f"{path.name} names an OVERVIEW_FILE, which could lie anywhere and is not followed"
        )


def _source(file: Any, notes: list[str]) -> StoredRaster:
    packings = tuple(
        Packing(() if nodata is None else (nodata,), scale, offset)
        for nodata, scale, offset in zip(file.nodatavals, file.scales, file.offsets, strict=True)
    )
    labels = tuple(text or "" for text in file.descriptions) if any(file.descriptions) else ()
    crs = described(file.crs)
    native = {"wkt": file.crs and wkt_of(file.crs), "rpcs": rpc.from_gdal(file.tags(ns="RPC"))}
    with noting_warnings(unplaced := list[str]()):  # some drivers then leave the numbers unset
        file.read_transform()
    placed = file.transform[:6] != _NO_TRANSFORM and not unplaced
    header = Descriptor(
        file.height,
        file.width,
        (Axis("band", file.count, labels=labels),),
        grid=crs.grid(file.transform[:6]) if placed else Grid(crs=crs.name),
        unit=(file.units[0] or crs.height_unit) if len(set(file.units)) == 1 else "",
        flavour="geotiff",
        native={name: value for name, value in native.items() if value},
        band_names=labels if file.count == 1 else (),
    )
    if file.colorinterp[0] == ColorInterp.palette:
        notes.append("Values are the indices into its colour table.")
        header = replace(
            header, palette=as_palette([colour for _, colour in sorted(file.colormap(1).items())])
        )
    dtype = np.result_type(*{"complex64" if name == "complex_int16" else name for name in file.dtypes})
    masked = [flags == [MaskFlags.per_dataset] for flags in file.mask_flag_enums]
    with_alpha = file.count == 2 and file.colorinterp[1] == ColorInterp.alpha
    if with_alpha:  # as `gdalwarp -dstalpha` writes it
        notes.append(ALPHA_NOTE)

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        if with_alpha and layer == 0:  # GDAL's own mask ignores an alpha of floats or signed integers
            values, alpha = (_read(file, [band], rows, columns, masked[0])[0] for band in (1, 2))
            return np.ma.masked_array(values, alpha == 0)
        band: NDArray[Any] = _read(file, [layer + 1], rows, columns, masked[layer])[0]
        return band

    source = StoredRaster(
        header,
        fetch,
        dtype,
        (file.count, file.height, file.width),
        packings,
        metadata={"Driver": file.driver, **file.tags(ns="IMAGE_STRUCTURE"), **file.tags(), **file.tags(1)},
    )
    if (
        file.count not in (3, 4)
        or len({repr(packing) for packing in packings}) > 1
        or len(set(file.dtypes)) > 1
    ):
        return source
    colour = replace(
        source,
        header=replace(header, stack=(), channels=file.count, band_names=labels),
        fetch=lambda _, rows, columns: _read(file, file.indexes, rows, columns, masked[0]).transpose(1, 2, 0),
    )
    # GDAL labels any four bytes RGBA, near infrared included, so only three bands are taken for colour.
    return colour if file.colorinterp == _RGB and file.driver != "ENVI" else replace(source, colour=colour)


def described(crs: Any) -> Crs:
    with _environment():
        return from_wkt(crs.to_wkt())._replace(name=crs.to_string()) if crs else Crs()


def wkt_of(crs: Any, version: str | None = None) -> str:
    with _environment():
        return str(crs.to_wkt(version=version))


def _read(file: Any, bands: Sequence[int], rows: slice, columns: slice, masked: bool) -> NDArray[Any]:
    if os.getpid() != _PROCESS and "NUM_THREADS" in file.options:
        with _environment(), noting_warnings(), rasterio.open(file.name, driver="GTiff") as unthreaded:
            return _read(unthreaded, bands, rows, columns, masked)
    down, across = range(file.height)[rows], range(file.width)[columns]
    # Asked for fewer pixels than a window holds, GDAL reads the nearest overview.
    window = Window.from_slices((down.start, down.stop), (across.start, across.stop))
    with _environment(_band_bytes(file, len(down)) if across.step == 1 and len(across) < file.width else 0):
        values: NDArray[Any] = file.read(
            bands, window=window, out_shape=(len(bands), len(down), len(across)), masked=masked
        )
    return values


def _band_bytes(file: Any, rows: int) -> int:
    """What the compressed strips under so many rows take in GDAL's cache. The next region needs them too."""
    tall, wide = file.block_shapes[0]
    if wide < file.width or "COMPRESSION" not in file.tags(ns="IMAGE_STRUCTURE"):
        return 0
    pixel_bytes = file.count * np.dtype(file.dtypes[0].replace("complex_int16", "complex64")).itemsize
    return int(1.1 * (rows + 2 * tall) * wide * pixel_bytes)


def parse_crs(text: str) -> Any:
    """A CRS from WKT, a PROJ string or an EPSG code. GDAL's general parser would also fetch a URL."""
    with _environment():
        if code := re.fullmatch(r"EPSG:(\d+)", text, re.IGNORECASE):
            return CRS.from_epsg(int(code[1]))
        return CRS.from_proj4(text) if text.startswith("+") else CRS.from_wkt(text)


def scale_error(text: str, x: float, y: float) -> float:
    """As Grid.scale_error. Three close points are brought into space on the CRS's own body."""
    try:
        with _environment():
            flat, space, step = _map_and_space(text)
            points = np.array(warp.transform(flat, space, [x, x + step, x], [y, y, y + step], [0, 0, 0]))
    except (ValueError, CPLE_BaseError):  # no projection, or the place lies off the body
        return 0.0
    if not np.isfinite(points).all():
        return 0.0
    scales = np.linalg.svd((points[:, 1:] - points[:, :1]) / _STEP_METRES, compute_uv=False)
    return float(np.abs(scales - 1).max())


@functools.lru_cache(maxsize=16)
def _map_and_space(text: str) -> tuple[Any, Any, float]:
    """A CRS without its datum shift, the geocentric one of its body, and _STEP_METRES in the map's unit."""
    crs = parse_crs(text)
    terms = {key: value for key, value in crs.to_dict().items() if key not in _DATUM_SHIFTS}
    space = {"proj": "geocent", **{key: terms[key] for key in _BODY if key in terms}}
    return CRS(terms), CRS(space), _STEP_METRES / crs.linear_units_factor[1]


def copy_as_cog(plain: Path, target: Path, items: Mapping[str, str], **options: object) -> None:
    """Both are Floatscope's own files. `items` are added to the metadata of each."""
    with _environment(), rasterio.Env(GDAL_PAM_ENABLED="NO"), noting_warnings(), silencing_stderr():
        with rasterio.open(plain, "r+", driver="GTiff") as file:
            file.update_tags(**items)
        with rasterio.open(plain, driver="GTiff") as file:
            rasterio.shutil.copy(file, target, driver="COG", **options)
    # GDAL does not report every write that fails.
    with listening([]), tifffile.TiffFile(target) as made:
        for page in made.pages:
            check_whole(page.aspage())


def true_north(text: str, xs: Sequence[float], ys: Sequence[float]) -> NDArray[np.float64]:
    """At each place on a map, a vector that points to the pole. NaN where that is not known."""
    try:
        with _environment():
            flat = _map_and_space(text)[0]
            globe = CRS({"proj": "longlat", **{key: flat.to_dict()[key] for key in _BODY if key in flat}})
            longitudes, latitudes = warp.transform(flat, globe, xs, ys)
            ends = (np.clip(np.add(latitudes, step), -90, 90) for step in (-1e-4, 1e-4))
            south, north = (np.array(warp.transform(globe, flat, longitudes, end)) for end in ends)
    except (ValueError, CPLE_BaseError):
        return np.full((len(xs), 2), np.nan)
    with np.errstate(invalid="ignore"):
        return np.asarray(north - south).T


def sample_geotiff(crs: str) -> bytes:
    """A one-pixel GeoTIFF in `crs`, from which its keys can be copied."""
    with _environment(), rasterio.MemoryFile() as memory:
        memory.open(driver="GTiff", width=1, height=1, count=1, dtype="uint8", crs=parse_crs(crs)).close()
        return bytes(memory.read())
