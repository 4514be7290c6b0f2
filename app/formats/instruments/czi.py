"""Zeiss CZI. Each scene is a dataset, whose tiles are put together as they are read."""

import io
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from xml.etree import ElementTree

import czifile
import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, Descriptor, FloatscopeError

from ...data.notes import noting_warnings
from ..access.arrays import ChunkCache
from ..access.limits import check_size
from ..contract import ReadRequest, StoredRaster
from ..failures import logged_by, truncated
from ..metadata import from_xml
from . import axes
from .czi_blocks import Block, blocks_of, pixels, segment

_AXIS_NAMES = {"R": "rotation", "I": "illumination", "B": "block", "H": "phase", "V": "view"}
_DIMENSIONS = "Information/Image/Dimensions"
_FIRST = ("Information", "Scaling")  # of the metadata: the rest is mostly the hardware's settings


def read(request: ReadRequest) -> StoredRaster:
    stream = request.open()
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    with noting_warnings(request.notes), logged_by("czifile") as heard:
        file = czifile.CziFile(stream)
        if (end := max(file.header.directory_position, file.header.metadata_position) + 32) > size:
            raise truncated(end, size)
        blocks = blocks_of(file)
        if not blocks:
            raise FloatscopeError("it holds no image")
        last = segment(file, max(blocks, key=lambda block: block.entry.file_position).entry)
        if (end := last.data_offset + last.data_size) > size:
            raise truncated(end, size)
        said = ElementTree.fromstring(file.metadata() or "<none/>").find("Metadata")
        said = ElementTree.Element("Metadata") if said is None else said
    request.notes.extend(heard)

    titles = {one.get("Index"): one.get("Name") for one in said.findall(f"{_DIMENSIONS}/S/Scenes/Scene")}
    numbers = sorted({block.scene for block in blocks} - {-1}) or [-1]
    scenes = {
        f"scene {n}" + (f" ({titles[str(n)]})" if titles.get(str(n)) else ""): (
            str(n),
            f"scene {n}",
            titles.get(str(n)) or "",
        )
        for n in numbers
    }
    choice = request.choose(scenes)
    number = numbers[list(scenes).index(choice.name)]
    scene = _Scene(file, [block for block in blocks if block.scene == number])
    if scene.finer:
        request.notes.append(
            "It is stored with finer pixels than it declares, and is read at the declared size."
        )
    stack = tuple(_axis(letter, places, said, file) for letter, places in scene.places.items())
    header = Descriptor(
        scene.height,
        scene.width,
        stack,
        scene.samples,
        grid=axes.pixel_grid(_scaling(said, "X"), _scaling(said, "Y"), "µm"),
        flavour="ome",
        band_names=axes.single_name(stack) if scene.samples == 1 else (),
    )
    parts = sorted(said, key=lambda part: part.tag not in _FIRST)
    return StoredRaster(
        header,
        scene.fetch,
        scene.dtype,
        replace(header, stack=tuple(axis for axis in stack if axis.size > 1)).shape,
        choice=choice if len(scenes) > 1 else replace(choice, name="", names=()),
        metadata=dict(item for part in parts for item in from_xml(part, part.tag)),
    )


class _Scene:
    """Where no tile lies, and in planes that were never acquired, there is no data."""

    def __init__(self, file: Any, blocks: Sequence[Block]) -> None:
        self._file, self._cache = file, ChunkCache()
        letters = dict.fromkeys(letter for block in blocks for letter in block.spans if letter not in "XY")
        self._planes: dict[tuple[int, ...], dict[float, list[Block]]] = defaultdict(lambda: defaultdict(list))
        for block in sorted(blocks, key=lambda block: block.tile):
            spans = [block.spans.get(letter, (0, 1, 1)) for letter in letters]
            check_size([size for _, size, _ in spans] or [1], math.prod(size for _, size, _ in spans))
            for plane in itertools.product(*(range(start, start + size) for start, size, _ in spans)):
                self._planes[plane][_level(block)].append(block)
        self.places = {
            letter: range(min(found), max(found) + 1)
            for letter, found in zip(letters, zip(*self._planes, strict=True), strict=True)
        }
        finest = [block for levels in self._planes.values() for block in levels[min(levels)]]
        self._left, self._top = (min(block.spans[letter].start for block in finest) for letter in "XY")
        right, bottom = (max(sum(block.spans[letter][:2]) for block in finest) for letter in "XY")
        self.width, self.height = right - self._left, bottom - self._top
        self.samples = max(block.samples for block in finest)
        self.dtype = np.result_type(*{block.dtype for block in finest})
        self.finer = any(block.reduction < 1 for block in finest)
        sizes = [len(places) for places in self.places.values()]
        check_size((*sizes, self.height, self.width), math.prod(sizes))

    def fetch(self, layer: int, rows: slice, columns: slice) -> NDArray[Any]:
        index = np.unravel_index(layer, [len(places) for places in self.places.values()])
        plane = {letter: places[i] for (letter, places), i in zip(self.places.items(), index, strict=True)}
        down = range(self._top, self._top + self.height)[rows]
        across = range(self._left, self._left + self.width)[columns]
        values = np.zeros((len(down), len(across), self.samples), self.dtype)
        holes = np.ones(values.shape[:2], bool)
        levels = self._planes.get(tuple(plane.values()), {1: []})
        coarsest = max((one for one in levels if one <= min(down.step, across.step)), default=min(levels))
        for block in levels[coarsest]:
            y, x = block.spans["Y"], block.spans["X"]
            if x.start >= across.stop or x.start + x.size <= across.start:  # as most of a slide's tiles are
                continue
            into = _within(down, y.start, y.size), _within(across, x.start, x.size)
            if not (down[into[0]] and across[into[1]]):
                continue
            with logged_by("czifile"):
                stored = self._cache.get(block.entry.file_position, partial(pixels, self._file, block))
            image = stored[
                tuple(
                    plane[name] - span.start if name in plane else slice(None)
                    for name, span in block.spans.items()
                )
            ]
            image = image[_picks(down[into[0]], y.start, y.size, image.shape[0])]
            values[into] = image[:, _picks(across[into[1]], x.start, x.size, image.shape[1])]
            holes[into] = False
        if not holes.any():
            return values
        return np.ma.masked_array(values, np.repeat(holes[..., np.newaxis], self.samples, axis=2))


def _level(block: Block) -> float:
    """1 for the full resolution. The narrow edge tiles of a pyramid's level are rounded to few pixels."""
    longer = max(block.spans["X"], block.spans["Y"], key=lambda span: span.size)
    return max(2, round(longer.size / longer.stored)) if block.reduction > 1 else 1


def _within(wanted: range, start: int, size: int) -> slice:
    """Which of the wanted pixels lie in a tile."""
    return slice(
        *(len(range(wanted.start, min(edge, wanted.stop), wanted.step)) for edge in (start, start + size))
    )


def _picks(wanted: range, start: int, size: int, stored: int) -> slice | NDArray[np.intp]:
    """The stored pixels that are nearest to those."""
    if stored == size:
        return slice(wanted.start - start, wanted[-1] - start + 1, wanted.step)
    return (np.array(wanted, np.intp) - start) * stored // size


def _scaling(said: ElementTree.Element, letter: str) -> float | None:
    metres = axes.number(said.findtext(f"Scaling/Items/Distance[@Id='{letter}']/Value"))
    return metres and axes.converted(metres, 1e6)


def _axis(letter: str, places: range, said: ElementTree.Element, file: Any) -> Axis:
    size, cut = len(places), slice(places.start, places.stop)
    if letter == "C":
        acquired = said.findall(f"{_DIMENSIONS}/Channels/Channel")[cut]
        shown = said.findall("DisplaySetting/Channels/Channel")[cut]
        pairs = list(itertools.zip_longest(acquired, shown, fillvalue=ElementTree.Element("Channel")))
        names = [one.get("Name") or other.get("Name") or "" for one, other in pairs]
        return axes.channels(size, names, [_colour(other) or _colour(one) for one, other in pairs])
    positions = f"{_DIMENSIONS}/{letter}/Positions"
    listed = [axes.number(word) for word in (said.findtext(f"{positions}/List/Offsets") or "").split()]
    offsets = [one for one in listed[cut] if one is not None]
    step = axes.number(said.findtext(f"{positions}/Interval/Increment"))
    if letter == "Z":
        return axes.measured("z", size, "µm", _scaling(said, "Z") or step, offsets)
    if letter == "T":
        return axes.measured("time", size, "s", step, offsets or _time_stamps(file, size)[cut])
    return Axis(_AXIS_NAMES.get(letter, letter), size)


def _time_stamps(file: Any, size: int) -> list[float]:
    """Seconds since the first."""
    with noting_warnings(), logged_by("czifile"):
        for entry in file.attachment_directory if size > 1 else ():
            if entry.name == "TimeStamps":
                times = np.asarray(segment(file, entry).data(), float)
                return list(map(float, times - times[:1]))
    return []


def _colour(channel: ElementTree.Element) -> str:
    found = re.fullmatch(r"#(?:[0-9a-f]{2})?([0-9a-f]{6})", (channel.findtext("Color") or "").lower())
    return f"#{found[1]}" if found else ""
