"""AFM and profilometer files, read whole by SurfaceTopography. Row 0 is at the top, as Gwyddion shows it."""

from collections import Counter
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from SurfaceTopography import open_topography
from SurfaceTopography.Exceptions import UnsupportedFormatFeature

from floatscope.gl import FloatscopeError

from ...data.notes import noting_warnings
from ..access.arrays import array_source
from ..access.limits import check_decodable
from ..contract import ReadRequest, StoredRaster
from ..failures import logged_by
from ..metadata import from_tree
from ..registry import kind_of
from ..signatures import NMM, TOPOGRAPHY, is_nmm
from ..units import canonical
from . import axes


class NoSuchChannelError(FloatscopeError):
    """`select` names none of the file's channels."""


def read(request: ReadRequest) -> StoredRaster:
    kind = NMM if is_nmm(request.path) else kind_of(request.path, TOPOGRAPHY)
    return read_as(kind.name, request)


def read_as(kind: str, request: ReadRequest) -> StoredRaster:
    """`kind` is the library's name for the format."""
    with request.path.open("rb") as file, noting_warnings(request.notes), logged_by(""):
        try:
            return _read(file, kind, request)
        except UnsupportedFormatFeature as error:
            raise FloatscopeError(f"it is of a kind that is not read ({error})") from None


def _read(file: BinaryIO, kind: str, request: ReadRequest) -> StoredRaster:
    reader = open_topography(file, format=kind)
    found = list(reader.channels)
    repeats, seen = Counter(one.name for one in found), Counter[str]()
    channels = {}
    for one in found:
        seen[one.name] += 1
        if one.is_uniform is not False:
            channels[one.name + (f" {seen[one.name]}" if repeats[one.name] > 1 else "")] = one
    if not channels:
        raise FloatscopeError("it holds no heights on a regular grid")
    default = next(
        (name for name, one in channels.items() if one.index == reader.default_channel.index), None
    )
    try:
        choice = request.choose({name: (str(one.index), one.name) for name, one in channels.items()}, default)
    except FloatscopeError as error:
        raise NoSuchChannelError(str(error)) from None
    channel = channels[choice.name]
    check_decodable(channel.nb_grid_pts, 8)
    sizes = channel.physical_sizes
    scan = channel.topography(physical_sizes=None if sizes else (1,) * channel.dim)
    heights: NDArray[np.float64] = np.ma.filled(np.ma.asarray(scan.heights(), float), np.nan)
    values = np.ascontiguousarray(np.atleast_2d(heights.T))  # the library's first axis is x

    lateral, unit = _units(channel)
    if isinstance(channel.unit, tuple):
        request.notes.append(f"{choice.name} is in the instrument's own counts: only heights are scaled.")
    steps = [axes.number(side) for side in np.ravel(scan.physical_sizes) / heights.shape] if sizes else [None]
    source = array_source(values, grid=axes.pixel_grid(steps[0], steps[-1], lateral))
    said = dict(channel.info)
    raw = said.pop("raw_metadata", {})
    return replace(
        source.described(unit=unit, band_names=(choice.name,)),
        choice=choice,
        metadata={"Format": reader.name(), **dict(from_tree(said)), **dict(from_tree(raw))},
    )


def _units(channel: Any) -> tuple[str, str]:
    """Of x and y, and of the values. The library gives a pair for a channel that it does not scale."""
    if isinstance(channel.unit, tuple):
        return canonical(channel.unit[0]), ""
    if channel.is_height_channel:
        return canonical(channel.unit), canonical(channel.unit)
    return canonical(channel.unit), str(channel.data_unit or "")
