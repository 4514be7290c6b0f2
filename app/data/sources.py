"""A dataset as the engine sees it."""

import math
import weakref
from dataclasses import replace

from floatscope.gl import SECOND, SOURCE, Extent, Ground, Source, mesh_source

from .dataset import Dataset, Header

METRES_PER_DEGREE = 6378137 * math.pi / 180  # on WGS 84's equator

_sources: weakref.WeakKeyDictionary[Dataset, Source] = weakref.WeakKeyDictionary()


def source(dataset: Dataset) -> Source:
    """A new source, which shares no cached result with any other."""
    if dataset.shot:
        return mesh_source(dataset.shot)
    header = dataset.header
    stack = tuple(axis.size for axis in header.stack)
    axis = working_axis(header)
    extent = Extent(
        header.width, header.height, stack, axis, header.channels, header.stack[axis].labels if stack else ()
    )
    return Source(extent, dataset.read, header.dtype.itemsize > 4, _ground(header))


def named(dataset: Dataset, second: Dataset | None, *, shared: bool) -> dict[str, Source]:
    """A chain's sources. `shared` ones are the same every time, so that a window's results stay cached."""
    given = {SOURCE: dataset, SECOND: second}
    return {name: _shared(one) if shared else source(one) for name, one in given.items() if one}


def _shared(dataset: Dataset) -> Source:
    if dataset not in _sources:
        _sources.setdefault(dataset, source(dataset))  # another thread may have come first
    return _sources[dataset]


def working_axis(header: Header) -> int:
    """The axis along which stages work across layers: z, else time, else the longest that is not channels."""

    def rank(index: int) -> tuple[int, ...]:
        axis = header.stack[index]
        return axis.size > 1, axis.name == "z", axis.name == "time", axis.name != "channel", axis.size

    return max(range(len(header.stack)), key=rank, default=0)


def result_header(header: Header, extent: Extent, layer: int | None = None) -> Header:
    """The source's header, less the axes that Extent.without_axis has dropped. One layer has none."""
    gone = working_axis(header)
    while len(header.stack) > len(extent.stack):
        header, gone = replace(header, stack=header.stack[:gone] + header.stack[gone + 1 :]), 0
    return replace(header, stack=header.stack if layer is None else (), channels=extent.channels)


def _ground(header: Header) -> Ground:
    grid = header.grid
    x, y = grid.pixel_size or (1.0, 1.0)
    if not (grid.geographic and grid.transform and grid.unit.startswith("deg")):
        return Ground((x, y), grid.bottom_up)
    _, _, _, across, down, corner = grid.transform
    latitude = (corner + down / 2 + across * header.width / 2, down)
    return Ground((x * METRES_PER_DEGREE, y * METRES_PER_DEGREE), grid.bottom_up, latitude)
