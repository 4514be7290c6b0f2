"""Leica LIF and LOF. liffile finds the images and their layout; their plain values are read by region."""

import io
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element

import liffile
import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis, FloatscopeError, Grid

from ..access.flat import FlatArray
from ..access.reordered import reordered_source
from ..contract import ReadRequest, StoredRaster
from ..failures import logged_by, truncated
from ..metadata import from_xml
from . import axes

_DESCRIPTION = "Data/Image/ImageDescription"
_LETTERS = dict(enumerate("XYZTλANQΛML", 1))  # liffile's, by Leica's DimID
_AXIS_NAMES = {
    "Z": "z",
    "T": "time",
    "λ": "wavelength",
    "Λ": "excitation",
    "A": "rotation",
    "M": "tile",
    "N": "XT slice",
    "Q": "T slice",
    "L": "loop",
}
_LUTS = {
    "red": "#ff0000",
    "green": "#00ff00",
    "blue": "#0000ff",
    "cyan": "#00ffff",
    "magenta": "#ff00ff",
    "yellow": "#ffff00",
    "gray": "#ffffff",
}
_BLUE = "3"  # a ChannelTag


def read(request: ReadRequest) -> StoredRaster:
    stream = request.open()
    with logged_by("liffile"):
        file = liffile.LifFile(stream)
        if file.xml_element.find("Element/Children/Reference") is not None:  # liffile would open them
            raise FloatscopeError("it refers to other files, which are not followed: open those")
        size = stream.seek(0, io.SEEK_END)
        if (end := max((one.offset + one.size for one in file.memory_blocks.values()), default=0)) > size:
            raise truncated(end, size)
        found = list(file.images)
        images = {image.path: image for image in found if _is_raster(image)}
        if not images:
            raise FloatscopeError("it holds no image, only profiles or raw FLIM data")
        if len(images) < len(found):
            request.notes.append(
                f"{len(found) - len(images)} of its items are profiles or raw FLIM data, and are not read."
            )
        choice = request.choose(
            {path: (str(found.index(image)), image.name) for path, image in images.items()}
        )
        image = images[choice.name]
        try:
            block = image.memory_block
        except KeyError:
            raise FloatscopeError(
                f"it is truncated or damaged: the values of {choice.name} are missing"
            ) from None
        sizes, dtype = dict(image.sizes), image.dtype

    element = image.xml_element
    dimensions = {
        _LETTERS.get(int(one.attrib["DimID"]), "?"): one
        for one in element.findall(f"{_DESCRIPTION}/Dimensions/DimensionDescription")
    }
    channels = sorted(
        element.findall(f"{_DESCRIPTION}/Channels/ChannelDescription"),
        key=lambda one: int(one.attrib["BytesInc"]),
    )
    letters = list(sizes)
    *_, rows, columns = (letter for letter in letters if letter != "S" and not letter.startswith("C"))
    if {"X", "Y"} <= set(sizes):
        rows, columns = "Y", "X"
    array = _Values(stream, block, sizes, dtype, dimensions, channels[0].get("ChannelTag") == _BLUE)
    every = [_axis(letter, size, dimensions.get(letter), channels, element) for letter, size in sizes.items()]
    down, across = every[letters.index(rows)], every[letters.index(columns)]
    grid = axes.pixel_grid(across.step, down.step, "µm") if across.unit == down.unit == "µm" else Grid()
    if (rows, columns) != ("Y", "X"):
        request.notes.append(f"Its columns run along {across.name}, and its rows along {down.name}.")
    source = reordered_source(array, every, (letters.index(rows), letters.index(columns)), grid)
    source = source.colour if "S" in sizes and source.colour else replace(source, colour=None)
    lone = axes.single_name([*source.header.stack, _channels(1, channels, element)])
    return replace(
        source.described(flavour="ome", band_names=lone),
        choice=choice if len(images) > 1 else replace(choice, name="", names=()),
        metadata=dict(from_xml(element.find("Data/Image"))),
    )


def _is_raster(image: Any) -> bool:
    sides = image.xml_element.findall(f"{_DESCRIPTION}/Dimensions/DimensionDescription")
    return not image.is_flim and sum(int(one.attrib["NumberOfElements"]) > 1 for one in sides) > 1


class _Values:
    """An image as an array. Its rows may be padded, and its samples may be blue, green and red."""

    def __init__(
        self,
        file: BinaryIO,
        block: Any,
        sizes: Mapping[str, int],
        dtype: np.dtype[Any],
        dimensions: Mapping[str, Element],
        blue_first: bool,
    ) -> None:
        self.shape, self.dtype = tuple(sizes.values()), dtype
        self._outer = len(sizes) - 1 - ("S" in sizes)  # how many axes lie outside a row
        self._order = -1 if "S" in sizes and blue_first else 1
        self._row = math.prod(self.shape[self._outer :])
        above = dimensions.get(list(sizes)[self._outer - 1])
        pitch = self._row if above is None else int(above.attrib["BytesInc"]) // dtype.itemsize
        stored = (*self.shape[: self._outer], pitch)
        if (needed := math.prod(stored) * dtype.itemsize) > block.size:
            raise FloatscopeError(f"it is damaged: an image of {needed:,} bytes has only {block.size:,}")
        self._flat = FlatArray(file, block.offset, stored, dtype)

    def __getitem__(self, key: tuple[int | slice, ...]) -> NDArray[Any]:
        key = (*key, *[slice(None)] * (len(self.shape) - len(key)))
        outer, inner = key[: self._outer], key[self._outer :]
        if len(inner) == 1:
            picked = range(self._row)[inner[0]]
            columns = picked if isinstance(picked, int) else slice(picked.start, picked.stop, picked.step)
            return self._flat[(*outer, columns)]
        rows = self._flat[(*outer, slice(0, self._row))]
        return rows.reshape(*rows.shape[:-1], *self.shape[self._outer :])[..., :: self._order][(..., *inner)]


def _axis(letter: str, size: int, said: Element | None, channels: list[Element], image: Element) -> Axis:
    if said is None:
        return _channels(size, channels, image) if letter == "C" else Axis("component", size)
    name, unit = _AXIS_NAMES.get(letter, letter.lower()), said.get("Unit", "")
    if not unit or letter == "M":
        return Axis(name, size)
    factor, unit = (1, unit) if unit != "m" else (1e9, "nm") if letter in "λΛ" else (1e6, "µm")
    origin, length = (axes.converted(axes.number(said.get(key)) or 0, factor) for key in ("Origin", "Length"))
    if letter in "XY":
        return axes.measured(name, size, unit, length / (size - 1))
    places = np.linspace(origin, origin + length, size).tolist()
    return axes.measured(name, size, unit, length / (size - 1), places)


def _channels(size: int, channels: list[Element], image: Element) -> Axis:
    """Named after their dyes, or else after the colours in which LAS X shows them."""
    luts = [one.get("LUTName", "") for one in channels]
    dyes = [one.findtext("ChannelProperty[Key='DyeName']/Value") or "" for one in channels]
    if not any(dyes) and len(in_order := _dyes(image)) == len(channels):
        dyes = in_order
    names = [re.sub("^Leica/", "", dye) or lut for dye, lut in zip(dyes, luts, strict=True)]
    return axes.channels(size, names, [_LUTS.get(lut.lower(), "") for lut in luts])


def _dyes(image: Element) -> list[str]:
    """From the hardware's settings: a confocal's active detectors in each scan, or a camera's channels."""
    scans = image.findall(".//LDM_Block_Sequential_List/ATLConfocalSettingDefinition")
    dyes = []
    for scan in scans or image.findall(".//ATLConfocalSettingDefinition")[:1]:
        bands = {one.get("Channel"): one.get("DyeName", "") for one in scan.iter("MultiBand")}
        dyes += [
            bands.get(one.get("Channel"), "") for one in scan.iter("Detector") if one.get("IsActive") == "1"
        ]
    cameras = image.findall(".//WideFieldChannelInfo")
    return dyes or [one.get("UserDefName") or one.get("FluoCubeName") or "" for one in cameras]
