"""A folder of same-sized images as one stack, in natural order. EXRs need only share a display window."""

import functools
import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from floatscope.gl import Axis, Descriptor, Floats, FloatscopeError, Region

from ..data.coordinates import DATA_WINDOW, DISPLAY_WINDOW
from ..data.dataset import Dataset
from .access.pasting import Place, blank
from .access.versions import Versions
from .contract import ReadRequest, Selection, StoredRaster
from .failures import explaining
from .reading import load
from .registry import BY_KEY, named_for, raster_header
from .signatures import is_dicom

_KEPT_BYTES = 128 << 20  # of members that stay open, and perhaps decoded
_KEPT_FILES = 32
_CHECKED_BYTES = 64 << 20  # members beyond these are checked only when they are read
_SAME_KIND = {".tiff": ".tif", ".jpeg": ".jpg", ".fit": ".fits", ".fts": ".fits"}
_DICOM = "DICOM"


def read(request: ReadRequest) -> StoredRaster:
    kind, paths = _commonest(request)
    if kind == _DICOM:
        series: StoredRaster = BY_KEY["dicom"].module().read_series(request, paths)
        return series
    versions = Versions(paths)
    first = _image(paths[0], request)
    frame = _common_window(first, paths)
    header = _in_window(first.header, frame) if frame else first.header
    member_bytes = math.prod(header.shape) * header.dtype.itemsize

    @functools.lru_cache(max(1, min(_KEPT_FILES, _KEPT_BYTES // member_bytes)))
    def member(index: int) -> Dataset:
        try:
            found = _image(paths[index], request) if index else first
        finally:
            versions.check(request.path, [paths[index]])
        windowed = frame and found.header.native.get(DISPLAY_WINDOW) == header.native[DISPLAY_WINDOW]
        if (_in_window(found.header, frame) if frame and windowed else found.header).shape != header.shape:
            raise FloatscopeError(
                f"its images differ in size: {first.name} is {first.shape} and {found.name} is {found.shape}."
                " If they are tiles, give --mosaic"
            )
        if found.header.dtype.itemsize > header.dtype.itemsize:
            raise FloatscopeError(
                f"{found.name} holds {found.stored_dtype}, and {first.name} {first.stored_dtype}"
            )
        return found

    def fetch(layer: int, rows: slice, columns: slice) -> Floats:
        index, layer = divmod(layer, header.layers)
        found = member(index)
        if not frame or found.shape == header.shape:
            return found.read(layer, rows, columns)
        values = blank(rows, columns, header.channels, header.dtype)
        place = Place(found.header.native[DATA_WINDOW].moved(-frame.left, -frame.top))
        place.paste(found.read, layer, rows, columns, values)
        return values

    request.resources.callback(member.cache_clear)
    request.files.extend(paths)
    request.notes.extend(first.notes)
    for index in reversed(range(min(len(paths), 2 + _CHECKED_BYTES // member_bytes, 256))):
        request.files.extend(member(index).files)
        if member(index).header.grid.transform != header.grid.transform:
            request.notes.append(
                f"Its images lie in different places, but are stacked where {first.name} is. To keep each "
                "in its place, give --mosaic, or the files themselves, as in "
                f"{request.path.name}/*{paths[0].suffix}"
            )
    axis = Axis("layer", len(paths), labels=tuple(path.name for path in paths))
    return StoredRaster(
        replace(header, stack=(axis, *header.stack)),
        fetch,
        header.dtype,
        (len(paths), *header.shape),
        choice=Selection(first.selection, "", first.choices),
        metadata=first.metadata,
        dtype_name=first.stored_dtype,
        watched=False,
    )


def _common_window(first: Dataset, paths: list[Path]) -> Region | None:
    """Where OpenEXR files differ in their data windows: the display window, grown to hold any overscan."""
    if DATA_WINDOW not in (said := first.header.native):
        return None
    windows = set()
    for path in paths:
        with suppress(FloatscopeError), explaining("read", path):  # it fails again when its turn comes
            windows.add(BY_KEY["exr"].module().data_window(path, said["part"]))
    return functools.reduce(Region.joined, windows, said[DISPLAY_WINDOW]) if len(windows) > 1 else None


def _in_window(header: Descriptor, window: Region) -> Descriptor:
    native = {**header.native, DATA_WINDOW: window}
    return replace(header, width=window.width, height=window.height, native=native)


def members(request: ReadRequest) -> list[Path]:
    """The files of the commonest kind of image."""
    return _commonest(request)[1]


def _commonest(request: ReadRequest) -> tuple[str, list[Path]]:
    """Instruments' and GDAL's formats yield to two or more images of another, such as exports made from them.

    Text yields to any of those others.
    """
    if (request.path / "DICOMDIR").is_file() and not request.raw:  # a disc, whose images lie in any folder
        return _DICOM, [request.path / "DICOMDIR"]
    kinds: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(request.path.iterdir(), key=_natural):
        if path.is_file() and not path.name.startswith(".") and (kind := _kind(path, request)) is not None:
            kinds[kind].append(path)
    if not kinds:
        raise FloatscopeError("it is a folder with no images in it")

    general = {
        kind
        for kind, (first, *_) in kinds.items()
        if kind not in (_DICOM, ".txt") and (request.raw or any(not one.kinds for one in named_for(first)))
    }
    chosen = max(
        (kind for kind in kinds if kind != ".txt" or not general),
        key=lambda kind: (
            kind in general and len(kinds[kind]) > 1,
            len(kinds[kind]),
            kind != ".txt",
            kind in general,
        ),
    )
    if others := [f"{len(paths)} {kind}" for kind, paths in kinds.items() if kind != chosen]:
        request.notes.append(f"Only its {chosen} files are read, and not these: {', '.join(others)}.")
    return chosen, kinds[chosen]


def _kind(path: Path, request: ReadRequest) -> str | None:
    """Its suffix, or None if it is no image. DICOM files go by their content, since they have any name."""
    suffix = path.suffix.lower()
    if suffix == ".hdr" and raster_header(path.with_suffix("")):
        return None
    if not request.raw:
        named = [entry for entry in named_for(path) if entry.key != "mesh"]
        if (not named or any(entry.kinds for entry in named)) and is_dicom(path):
            return _DICOM
        if not named:
            return None
        if suffix[1:].isdigit():  # Bruker numbers its scans there
            return "numbered"
    return _SAME_KIND.get(suffix, suffix)


def _natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name


def _image(path: Path, request: ReadRequest) -> Dataset:
    content = load(path, select=request.select, raw=request.raw, text=request.text)
    if not isinstance(content, Dataset):
        raise FloatscopeError(f"{path.name} is a mesh, and a stack takes only images")
    return content
