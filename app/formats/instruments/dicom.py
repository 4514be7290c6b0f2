"""DICOM: a file's frames, or a folder's series, as a stack in spatial order.

Nothing that could name a patient leaves `metadata`, which is only shown. Layers and series are therefore
named by numbers and codes, and never by files' names, descriptions, dates or UIDs.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom.pixels import apply_color_lut, apply_modality_lut

from floatscope.gl import Descriptor, FloatscopeError, Grid

from ...data.notes import noting_warnings
from ..access.arrays import ChunkCache
from ..access.versions import Versions
from ..contract import ReadRequest, StoredRaster
from ..failures import explaining
from ..palettes import as_palette
from ..signatures import is_dicom
from . import axes
from .dicom_file import DicomFile, Frame, number_in, numbers_in
from .dicom_series import alike, arranged, named_series

_CENTIMETRES = 3  # an ultrasound region's code for that unit
_SHOWN_BYTES = 256  # of a binary element, in the metadata


def read(request: ReadRequest) -> StoredRaster:
    return read_series(request, [request.path])


def read_series(request: ReadRequest, paths: Sequence[Path]) -> StoredRaster:
    """A DICOMDIR stands for all the DICOM files in and below its folder."""
    if len(paths) == 1 and paths[0].name.upper() == "DICOMDIR":
        paths = sorted(one for one in paths[0].parent.rglob("*") if one.is_file() and is_dicom(one))
    versions = Versions(paths)
    request.files.extend(paths)

    @contextmanager
    def reading(path: Path) -> Iterator[None]:
        try:
            with noting_warnings():  # about values that break the standard's rules, as most files' do
                if path == request.path:
                    yield
                else:
                    with explaining("read", path):
                        yield
        finally:
            versions.check(request.path, [path])

    found: list[Frame] = []
    cut_short = []
    for path in paths:
        with reading(path):
            if (file := DicomFile(path)).has_image:
                found += file.frames()
            elif file.lacks_image:
                cut_short.append(file)
    if not found:
        others = "" if cut_short else "it holds no image, only a report, a plan or the like, or "
        raise FloatscopeError(f"{others}it is truncated" + ", or its pixels were removed" * bool(cut_short))
    with noting_warnings():
        series = named_series(found)
        largest = max(series, key=lambda name: len(series[name]))
        choice = request.choose(
            {name: (name.split()[1], name.partition(" (")[0]) for name in series}, largest
        )
        frames, stack = arranged(series[choice.name], request.notes)
        suspects = [file for file in cut_short if file.series in ("", frames[0].file.series)]
    for file in (*suspects, *dict.fromkeys(frame.file for frame in frames)):
        with reading(file.path):
            file.check_whole()
    cache, first = ChunkCache(), frames[0].file

    def decoded(frame: Frame) -> NDArray[Any]:
        with reading(frame.file.path):
            values, header = frame.file.values(frame.number), frame.file.header
            return (
                np.asarray(apply_modality_lut(values, header))
                if header.get("ModalityLUTSequence")
                else values
            )

    def fetch(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        return cache.get(layer, partial(decoded, frames[layer]))[rows, columns]

    sample = fetch(0, slice(None), slice(None))
    height, width, samples = first.shape
    units, packings = {frame.unit for frame in frames}, tuple(frame.packing for frame in frames)
    with noting_warnings():
        grid = _grid(frames, request.notes)
        header = Descriptor(
            height, width, stack, samples, grid=grid, unit=units.pop() if len(units) == 1 else ""
        )
        source = StoredRaster(
            header,
            fetch,
            sample.dtype.newbyteorder("="),
            header.shape,
            packings if len(set(packings)) > 1 else packings[:1],
            choice if len(series) > 1 else replace(choice, name="", names=()),
            dict(itertools.chain(_elements(first.header), _elements(first.header.file_meta))),
            watched=False,
        )
        padding = first.header.get("PixelPaddingValue")
        if isinstance(padding, int) and padding and (sample == padding).any():
            request.notes.append(
                f"It is padded with the stored value {padding}, which --nodata {padding} masks."
            )
        kind = first.header.get("PhotometricInterpretation")
        if "TotalPixelMatrixRows" in first.header and len(frames) > 1:
            request.notes.append("Its layers are the tiles of a slide, and are not put together.")
    if kind == "MONOCHROME1":
        request.notes.append("It is meant to be shown with low values white: reverse the colormap.")
    if kind != "PALETTE COLOR":
        return source
    request.notes.append("Values are the indices into its colour table, which --select colour applies.")
    if first.header.get("BitsStored") == 8:
        with noting_warnings():
            table = apply_color_lut(np.arange(256, dtype=np.uint8), first.header)
        source = source.described(palette=as_palette(table))

    def coloured(layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        with noting_warnings():
            return np.asarray(apply_color_lut(fetch(layer, rows, columns), frames[layer].file.header))[
                ..., :3
            ]

    dtype = coloured(0, slice(1), slice(1)).dtype
    return replace(
        source, colour=replace(source, header=replace(header, channels=3), fetch=coloured, dtype=dtype)
    )


def _grid(frames: Sequence[Frame], notes: list[str]) -> Grid:
    header = frames[0].file.header
    if not all(alike(frame.spacing, frames[0].spacing, 1e-4) for frame in frames):
        notes.append("Its frames differ in pixel size, so it has none.")
        return Grid()
    spacing = frames[0].spacing or numbers_in(header, "NominalScannedPixelSpacing", 2)
    spacing = spacing or numbers_in(header, "ImagePlanePixelSpacing", 2)
    if not spacing and (spacing := numbers_in(header, "ImagerPixelSpacing", 2)):
        notes.append("Its pixel size is that at the detector, where things are magnified.")
    regions = {
        tuple(10 * number_in(one, f"PhysicalDelta{letter}") for letter in "YX")
        for one in header.get("SequenceOfUltrasoundRegions") or ()
        if one.get("PhysicalUnitsXDirection") == one.get("PhysicalUnitsYDirection") == _CENTIMETRES
    }
    down, across = spacing or (regions.pop() if len(regions) == 1 else (0, 0))
    return axes.pixel_grid(across, down, "mm")


def _elements(group: Any, path: str = "") -> Iterator[tuple[str, object]]:
    for tag in list(group.keys()):
        with suppress(Exception):  # an element that cannot be parsed is left out
            element = group[tag]
            name, value = path + (element.keyword or f"{element.name} {tag}"), element.value
            if element.VR == "SQ":
                # Of an enhanced file's thousands of groups, the first frame's stand for the rest.
                items = value[:1] if element.keyword == "PerFrameFunctionalGroupsSequence" else value
                for number, item in enumerate(items, 1):
                    yield from _elements(item, f"{name}[{number}]/" if len(value) > 1 else f"{name}/")
            elif isinstance(value, bytes):
                yield name, value.hex(" ") if len(value) <= _SHOWN_BYTES else f"{len(value):,} bytes"
            elif not element.is_empty:
                yield name, list(value) if element.VM > 1 else value
