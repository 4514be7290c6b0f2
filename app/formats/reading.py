"""Opens a file as a Dataset, whatever its format."""

import math
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from floatscope.gl import FloatscopeError, PixelSize

from ..data import file_locks
from ..data.dataset import Dataset
from ..data.meshes import MeshContent
from ..data.packing import Fetch, Unpacker
from .access.limits import check_size
from .access.resources import Resources
from .access.versions import Versions
from .contract import ReadRequest, StoredRaster
from .failures import explaining
from .geo.map_scale import with_scale_error
from .guard import Guard
from .mesh import reading as mesh
from .metadata import as_text, plain
from .options import RawLayout, TextOptions
from .registry import BY_KEY, FileFormat, only_written, recognise
from .views import chosen_view


def load(
    path: str | os.PathLike[str],
    *,
    select: str | None = None,
    nodata: float | None = None,
    pixel_size: PixelSize | None = None,
    raw: RawLayout | None = None,
    text: TextOptions | None = None,
    mosaic: Sequence[Path] = (),
) -> Dataset | MeshContent:
    """Opens a file, or a folder of images. Values are read when they are asked for.

    `mosaic` lists tiles, or folders of them, to open as one raster. `path` is then their `common_folder`.
    """
    path = Path(path)
    wanted = None if select is None else str(select)
    resources = Resources()
    request = ReadRequest(path.absolute(), wanted, raw, text or TextOptions(), resources)
    if mosaic:
        from .mosaic.reading import read as read_mosaic

        return read_mosaic(path, mosaic, request).override(nodata=nodata, pixel_size=pixel_size)
    with explaining("read", path), ExitStack() as unless_kept:
        unless_kept.enter_context(resources)
        versions = Versions([request.path])
        entry = BY_KEY["raw"] if request.raw and not request.path.is_dir() else recognise(request.path)
        if entry.key == "mesh" or (entry.key == "npz" and mesh.holds_mesh(request.path)):
            content = replace(mesh.read(request), path=path, version=versions.portable())
            versions.check(request.path)
            return content.override(nodata=nodata, pixel_size=pixel_size)
        start = time.perf_counter()
        source = _open_source(entry, request)
        versions.check(request.path)
        versions.add(request.files)
        watched, held = source.watched, not file_locks.OPEN_FILES_ARE_LOCKED
        check = partial(versions.check, request.path, held=held) if watched else lambda: None
        source, selection, choices = chosen_view(source, source.choice or request.choose({}))
        guard = Guard(path, source.fetch, resources, check)
        unless_kept.pop_all()
        resources.suspend_streams()
        if watched and not held:
            guard.close_when_idle(partial(_reopened, entry, request), time.perf_counter() - start)
        read = Unpacker.of(guard.fetch, source.dtype, source.packings)
        unconverted = len(source.packings) == 1 and source.dtype.name == read.dtype.name
        if unconverted and getattr(source.fetch, "all_layers", None):
            read = replace(read, fetch_all=guard.all_layers)
        stack = tuple(axis for axis in source.header.stack if axis.size > 1)
        dataset = Dataset(
            name=request.path.name,
            header=with_scale_error(replace(source.header, stack=stack, dtype=read.dtype)),
            read=read,
            path=path,
            stored_shape=tuple(map(int, source.shape)),
            stored_dtype=source.dtype_name or source.dtype.name,
            nodata=next((float(value) for value in source.packings[0].missing), None),
            selection=selection,
            choices=choices,
            metadata=as_text(source.metadata),
            notes=tuple(dict.fromkeys(plain(note, 4000) for note in request.notes)),
            files=tuple(dict.fromkeys([request.path, *request.files])),
            version=versions.portable(),
        )
    return dataset.override(nodata=nodata, pixel_size=pixel_size)


def common_folder(paths: Sequence[Path]) -> Path:
    """The innermost that holds them all. On different drives, it is the first one's."""
    folders = [path.absolute() if path.is_dir() else path.absolute().parent for path in paths]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        return folders[0]


def _open_source(entry: FileFormat, request: ReadRequest) -> StoredRaster:
    """The stored raster, once it is known to be one that can be read."""
    source: StoredRaster = entry.module().read(request)
    if source.dtype.kind not in "biufc":
        raise FloatscopeError(f"it holds {source.dtype}, not numbers")
    check_size(source.header.shape, source.header.layers)
    if not all(math.isfinite(packing.scale + packing.offset) for packing in source.packings):
        raise FloatscopeError("its scale or offset is not a finite number")
    return source


def _reopened(entry: FileFormat, request: ReadRequest) -> Fetch:
    source = _open_source(entry, replace(request, notes=[], files=[]))
    return chosen_view(source, source.choice or request.choose({}))[0].fetch


def embedded_recipe(path: str | os.PathLike[str]) -> str | None:
    """The recipe that an export carries, as TOML. None for any other file that can be opened."""
    path = Path(path)
    with explaining("read", path):
        try:
            entry = only_written(path) or recognise(path.absolute())
        except FloatscopeError:
            return None
        extract = getattr(entry.module(), "recipe", None) if entry.outputs else None
        return (extract(path.absolute()) or None) if extract else None
