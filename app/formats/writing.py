"""Writes a stream of bands to a file, in the format that its name asks for."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Descriptor, FloatscopeError, UsageError

from .access import stale
from .access.atomic import replacing
from .failures import explaining, not_installed
from .geo.crs import without_heights
from .integers import is_picture
from .registry import COG, WRITTEN, FileFormat

OutputKind = Literal["data", "picture", "movie", "figure"]


def output_kind(path: str | os.PathLike[str], picture: bool = False) -> OutputKind:
    """What a file of this name gets. `picture` asks for the picture where the format can hold either."""
    path = Path(path)
    entry = output_format(path, picture)
    if missing := entry.missing():
        with explaining("write", path):
            raise not_installed(entry.name, *missing)
    if entry.movies or entry.figures:
        return "movie" if entry.movies else "figure"
    return "picture" if picture or not entry.writes else "data"


def output_suffix(path: Path) -> str:
    """That which picks the format. It may be double."""
    return next((path.name[-len(one) :] for one in COG if path.name.lower().endswith(one)), path.suffix)


def write(
    path: str | os.PathLike[str],
    header: Descriptor,
    bands: Iterable[NDArray[Any]],
    *,
    recipe: str,
    picture: bool = False,
) -> None:
    """Writes `bands`: (rows, width, channels) arrays, in row order, layer after layer.

    A picture is RGBA, uint8 or uint16, with row 0 at the top. A movie is pictures along an axis of seconds.
    Whatever fails, an earlier file at `path` stays whole, and what `bands` raises is passed on as it is.
    """
    write_all([(Path(path), header, bands)], recipe=recipe, picture=picture)


def write_all(
    files: Iterable[tuple[Path, Descriptor, Iterable[NDArray[Any]]]], *, recipe: str, picture: bool = False
) -> list[str]:
    """As `write`, but none of the files appears before all are written. Returns notes for the user.

    The sidecars of a file that is replaced go with it.
    """
    notes = []
    with ExitStack() as unfinished:
        written = []
        for path, header, bands in files:
            pending = unfinished.enter_context(ExitStack())
            header = _write(pending, path, header, bands, recipe, picture)
            written.append((path, pending))
            if omissions := getattr(output_format(path, picture).module(), "omissions", None):
                notes += [f"{path.name}: {note}" for note in omissions(header)]
        for path, pending in written:
            with explaining("write", path):
                replaced = path.exists()
                pending.close()
                notes += stale.remove(path, replaced=replaced)
    return notes


def write_encoded(path: Path, content: bytes) -> list[str]:
    """As `write_all`, for a file that a library has made in memory."""
    with explaining("write", path):
        _check_place(path)
        replaced = path.exists()
        with replacing(path) as temporary:
            temporary.write_bytes(content)
        return stale.remove(path, replaced=replaced)


def _write(
    pending: ExitStack,
    path: Path,
    header: Descriptor,
    bands: Iterable[NDArray[Any]],
    recipe: str,
    picture: bool,
) -> Descriptor:
    """The file takes its place when `pending` is closed. Returns the header as the format was given it."""
    if (output_kind(path, picture) != "data") != is_picture(header):
        raise ValueError(f"{path} cannot be written from {header.dtype} values")
    entry = output_format(path, picture)
    if path.name.lower().endswith((".ome.tif", ".ome.tiff", ".ome.btf", ".ome.tf8")):
        header = replace(header, flavour="ome")
    if entry.movies:
        header = replace(header, flavour=entry.key)
    if not header.same_quantity:
        header = without_heights(header)
    upstream: list[Exception] = []
    try:
        with explaining("write", path):
            _check_place(path)
            if path.suffix.lower() in (".tsv", ".txt"):
                header = replace(header, native={**header.native, "delimiter": "\t"})
            temporary, checked = pending.enter_context(replacing(path)), _checked(header, bands, upstream)
            entry.module().write(temporary, header, checked, recipe)
            for _ in checked:  # a writer that stops at the last row would miss a late failure
                pass
    except FloatscopeError:
        if not upstream:
            raise
    if upstream:
        raise upstream.pop()
    return header


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise FloatscopeError("it is a folder")
    if not path.absolute().parent.is_dir():
        raise FloatscopeError(f"there is no folder {path.parent}")


def output_format(path: Path, picture: bool) -> FileFormat:
    known = {
        suffix: entry for entry in WRITTEN for suffix in entry.outputs[len(entry.writes) if picture else 0 :]
    }
    if entry := known.get(output_suffix(path).lower()):
        return entry
    what = "a picture's" if picture else "its"
    raise UsageError(f"Cannot write {path}: {what} name must end in one of {', '.join(known)}.")


def _checked(
    header: Descriptor, bands: Iterable[NDArray[Any]], failures: list[Exception]
) -> Iterator[NDArray[Any]]:
    """The bands, contiguous and of the header's type. What goes wrong with them is put in `failures`."""
    done, total = 0, header.layers * header.height
    try:
        for band in bands:
            fits = done % header.height + len(band) <= header.height and done + len(band) <= total
            if band.shape[1:] != (header.width, header.channels) or not fits:
                raise ValueError(f"a band of shape {band.shape} does not fit at row {done} of {header.shape}")
            done += len(band)
            if len(band):
                yield np.ascontiguousarray(band, header.dtype)
        if done != total:
            raise ValueError(f"the bands ended after {done} of {total} rows")
    except Exception as error:
        failures.append(error)
        raise
