"""The axes and pixel size of ImageJ, OME and plain TIFFs, read and written."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from floatscope.gl import Axis, Descriptor, Grid, rgb

from ...data.coordinates import ZERO, zero_pixel
from ..captions import image_name, printable
from ..units import METRES, canonical, in_unit

AXIS_NAMES = {"T": "time", "Z": "z", "C": "channel", "S": "band", "E": "wavelength"}
_RESOLUTION_UNITS = {3: "cm", 4: "mm", 5: "µm"}  # inches are a print size, not a calibration
_PRINT_DPI = (72, 96, 100, 150, 200, 300, 600)
_OME_TIMES = ("d", "h", "min", "s", "ms", "µs", "ns")


@dataclass(frozen=True)
class Calibration:
    grid: Grid = field(default_factory=Grid)
    steps: Mapping[str, tuple[float | None, str]] = field(default_factory=dict)  # by axis letter
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unit: str = ""  # of the values
    scale: float = 1.0
    offset: float = 0.0
    coordinates: Mapping[str, Sequence[float]] = field(default_factory=dict)  # in the unit of `steps`
    colours: tuple[str, ...] = ()  # of the channels
    native: Mapping[str, Any] = field(default_factory=dict)

    def axis(self, letter: str, size: int) -> Axis:
        step, unit = self.steps.get(letter, (None, ""))
        labels, coordinates = self.labels.get(letter, ()), self.coordinates.get(letter, ())
        axis = Axis(
            AXIS_NAMES.get(letter, "layer"),
            size,
            step,
            labels=labels if len(labels) == size and any(labels) else (),
            colours=self.colours if letter == "C" and len(self.colours) == size else (),
        )
        if len(coordinates) == size > 1:  # a stated step still holds where the times of exposures jitter
            axis = axis.at(coordinates)
            axis = replace(axis, step=axis.step or step)
        return replace(axis, unit=unit) if axis.placed else axis


def imagej(
    page: tifffile.TiffPage, said: Mapping[str, Any], sizes: Mapping[str, int], notes: list[str]
) -> Calibration:
    """`sizes` are those of the file's axes, by letter."""
    found = _in_imagej_keys(page, said, sizes)
    stacked = {letter: size for letter, size in sizes.items() if letter not in "YXS"}
    tables = np.reshape(said.get("LUTs", ()), (-1, 3, 256))
    colours = (
        () if tables[..., 0].any() else tuple(f"#{bytes(end).hex()}" for end in tables[..., -1].tolist())
    )
    found = replace(found, labels=_axis_labels(said.get("Labels"), stacked), colours=colours)
    if said.get("cf") == 0:  # a straight line; it is also how ImageJ stores signed 16-bit values
        return replace(found, unit=_unit(said, "vunit"), scale=float(said["c1"]), offset=float(said["c0"]))
    if "cf" in said:
        notes.append("Its non-linear ImageJ calibration function is not applied.")
    return found


def _in_imagej_keys(
    page: tifffile.TiffPage, said: Mapping[str, Any], sizes: Mapping[str, int]
) -> Calibration:
    across = _unit(said, "unit")
    x, y = _pixel_size(page) or (None, None)
    grid = _grid(x, y, across, _unit(said, "yunit", across)) if across or (x, y) != (1, 1) else Grid()
    spacing = _positive(said.get("spacing", 1 if across else None))
    steps = {
        "Z": (spacing, _unit(said, "zunit", across)),
        "T": (_positive(said.get("finterval")), _unit(said, "tunit", "s")),
    }
    column, row, layer = (_finite(said.get(f"{letter}origin")) or 0.0 for letter in "xyz")
    depths = [(index - layer) * (spacing or 1) for index in range(sizes.get("Z", 0) if layer else 0)]
    native = {ZERO: (column, row)} if column or row else {}
    return Calibration(grid, steps, coordinates={"Z": depths}, native=native)


def _unit(said: Mapping[str, Any], key: str, default: str = "") -> str:
    text = str(said.get(key, default))
    return canonical(re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text))


def _axis_labels(labels: Any, sizes: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """ImageJ labels planes. Those labels are an axis's if they change along no other."""
    labels = [labels] if isinstance(labels, str) else labels
    sizes = sizes or {"C": 1}
    if not isinstance(labels, list) or len(labels) != math.prod(sizes.values()):
        return {}
    planes = np.array([str(label) for label in labels], object).reshape(tuple(sizes.values()))
    for number, (letter, size) in enumerate(sizes.items()):
        along = np.moveaxis(planes, number, 0).reshape(size, -1)
        if (along == along[:, :1]).all() and (len(sizes) == 1 or len(set(labels)) > 1):
            return {letter: tuple(along[:, 0])}
    return {}


def ome(pixels: ElementTree.Element) -> Calibration:
    found, channels = _in_ome_keys(pixels.attrib), pixels.findall("{*}Channel")
    steps, coordinates = dict(found.steps), {}
    for letter, name, default in (("Z", "PositionZ", ""), ("T", "DeltaT", "s")):
        others = [f"The{other}" for other in "ZCT" if other != letter]
        planes = [one for one in pixels.findall("{*}Plane") if all(one.get(key) == "0" for key in others)]
        places = {_finite(one.get(f"The{letter}")): _finite(one.get(name)) for one in planes}
        values = [value for index in range(len(places)) if (value := places.get(index)) is not None]
        units = {canonical(one.get(f"{name}Unit", default)) for one in planes}
        (step, stated), unit = steps[letter], units.pop() if len(units) == 1 else ""
        # Many writers give every plane the same position, or one in the stage's own unknown unit.
        if len(set(values)) == len(places) > 1 and (unit in METRES or unit in _OME_TIMES):
            steps[letter], coordinates[letter] = (step if unit == stated else None, unit), values
    packed = [_finite(channel.get("Color")) for channel in channels]  # RGBA, as a signed integer
    return replace(
        found,
        steps=steps,
        coordinates=coordinates,
        labels={"C": tuple(channel.get("Name", "") for channel in channels)},
        colours=tuple(
            f"#{int(-1 if one is None else one) >> 8 & 0xFFFFFF:06x}" for one in packed if any(packed)
        ),
    )


def _in_ome_keys(said: Mapping[str, Any]) -> Calibration:
    def measure(name: str, default: str) -> tuple[float | None, str]:
        return _positive(said.get(name)), canonical(said.get(f"{name}Unit", default))

    (x, across), (y, down) = measure("PhysicalSizeX", "µm"), measure("PhysicalSizeY", "µm")
    steps = {"Z": measure("PhysicalSizeZ", "µm"), "T": measure("TimeIncrement", "s")}
    return Calibration(_grid(x, y, across, down), steps)


def plain(page: tifffile.TiffPage, described: Mapping[str, Any], sizes: Mapping[str, int]) -> Calibration:
    """`described` is tifffile's JSON, into which people put ImageJ's keys, or OME's."""
    found = _in_ome_keys(described)
    size, unit = _pixel_size(page), _RESOLUTION_UNITS.get(page.resolutionunit)
    if not found.grid.pixel_size:
        is_length = _unit(described, "unit") in (*METRES, "inch", "ft")  # and not that of the values
        found = _in_imagej_keys(
            page, {"spacing": None, **described, **({} if is_length else {"unit": ""})}, sizes
        )
        unstated = size == (1, 1) and page.resolutionunit == tifffile.RESUNIT.NONE
        found = found if is_length and not unstated else replace(found, grid=Grid())
    if size and unit and not (unit == "cm" and round(2.54 / size[0]) in _PRINT_DPI):
        return replace(found, grid=_grid(*size, unit, unit))
    if size and "pixel_unit" in described:
        return replace(found, grid=Grid(size, str(described["pixel_unit"])))
    return found


def letters(header: Descriptor) -> str | None:
    """The stack as ImageJ and OME name axes, or None if it has more than their three."""
    known = {"time": "T", "t": "T", "z": "Z", "channel": "C", "c": "C", "band": "C"}
    found = [known.get(axis.name.lower()) for axis in header.stack]
    spare = [letter for letter in "CTZ" if letter not in found]
    if len(found) > 3:
        return None
    return "".join(
        letter if letter and letter not in found[:i] else spare.pop() for i, letter in enumerate(found)
    )


def imagej_metadata(header: Descriptor, axes: str) -> dict[str, Any]:
    def escaped(unit: str) -> str:
        return "".join(c if " " <= c <= "~" else f"\\u{ord(c):04X}" for c in unit)

    said: dict[str, Any] = {}
    if header.grid.pixel_size:
        said["unit"] = escaped(header.grid.unit or "pixel")
    if header.grid.pixel_size or ZERO in header.native:
        said |= {
            key: place for key, place in zip(("xorigin", "yorigin"), zero_pixel(header), strict=True) if place
        }
    for letter, axis in zip(axes, header.stack, strict=True):
        if axis.step and letter in "ZT":
            said["spacing" if letter == "Z" else "finterval"] = abs(axis.step)
            if (unit := canonical(axis.unit)) not in ("", header.grid.unit if letter == "Z" else "s"):
                said[f"{letter.lower()}unit"] = escaped(unit)
            if letter == "Z" and axis.coordinates and axis.step > 0:
                said["zorigin"] = -axis.coordinates[0] / axis.step
        if letter == "C" and axis.colours:
            ramps = (np.outer(rgb(colour), np.arange(256)).round() for colour in axis.colours)
            said |= {"mode": "composite", "LUTs": [ramp.astype(np.uint8) for ramp in ramps]}
    # A plane has one label. Names come before coordinates, and channels before other axes.
    named = [axis for axis in header.stack if axis.labels] or [one for one in header.stack if one.coordinates]
    if named:
        each = (axis.captions if axis is named[-1] else [""] * axis.size for axis in header.stack)
        said["Labels"] = list(map("".join, itertools.product(*each)))
    elif name := image_name(header):
        said["Labels"] = [name]
    return said


def ome_metadata(header: Descriptor, axes: str) -> dict[str, Any]:
    said: dict[str, Any] = {"Channel": {"Name": [image_name(header)]}} if image_name(header) else {}

    def measure(name: str, value: float, unit: str) -> None:
        said.update(
            {name: abs(value), f"{name}Unit": unit if unit in METRES or unit in _OME_TIMES else "pixel"}
        )

    for name, size in zip("XY", header.grid.pixel_size or (), strict=False):
        measure(f"PhysicalSize{name}", size, header.grid.unit)
    for letter, axis in zip(axes, header.stack, strict=True):
        unit = canonical(axis.unit)
        if letter == "C":
            channels: dict[str, Any] = {}
            if axis.labels or axis.coordinates:
                channels["Name"] = list(map(printable, axis.captions))
            if axis.colours:
                channels["Color"] = [
                    int.from_bytes(bytes.fromhex(f"{colour[1:]}ff"), signed=True) for colour in axis.colours
                ]
            said |= {"Channel": channels} if channels else {}
        elif axis.step and (letter == "Z" or unit in _OME_TIMES):
            measure("PhysicalSizeZ" if letter == "Z" else "TimeIncrement", axis.step, unit)
        if axis.coordinates and unit in {"Z": METRES, "T": _OME_TIMES}.get(letter, ()):
            name = "PositionZ" if letter == "Z" else "DeltaT"
            indices = np.indices([one.size for one in header.stack])[axes.index(letter)].ravel()
            planes = {name: axis.positions[indices].tolist(), f"{name}Unit": [unit] * header.layers}
            said["Plane"] = said.get("Plane", {}) | planes
    return said


def _pixel_size(page: tifffile.TiffPage) -> tuple[float, float] | None:
    (x, x_per), (y, y_per) = (page.tags.valueof(code, (0, 0)) for code in (282, 283))
    return (x_per / x, y_per / y) if x and y and x_per and y_per else None


def _grid(x: float | None, y: float | None, across: str, down: str) -> Grid:
    if not x:
        return Grid()
    return Grid((x, in_unit(y, down, across) if y else x), across)


def _positive(value: Any) -> float | None:
    return abs(_finite(value) or 0) or None


def _finite(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None
