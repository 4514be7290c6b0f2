"""The axes and pixel size of ImageJ, OME and plain TIFFs, read and written."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import tifffile

from floatscope.gl import Axis, Descriptor, Grid

from ..units import METRES, canonical

AXIS_NAMES = {"T": "time", "Z": "z", "C": "channel", "S": "band"}
_RESOLUTION_UNITS = {3: "cm", 4: "mm", 5: "µm"}  # inches are a print size, not a calibration
_PRINT_DPI = (72, 96, 100, 150, 200, 300, 600)
_OME_TIMES = ("h", "min", "s", "ms", "µs", "ns")


@dataclass(frozen=True)
class Calibration:
    grid: Grid = field(default_factory=Grid)
    steps: Mapping[str, tuple[float | None, str]] = field(default_factory=dict)  # by axis letter
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unit: str = ""  # of the values
    scale: float = 1.0
    offset: float = 0.0

    def axis(self, letter: str, size: int) -> Axis:
        step, unit = self.steps.get(letter, (None, ""))
        labels = self.labels.get(letter, ())
        named = len(labels) == size and any(labels)
        return Axis(
            AXIS_NAMES.get(letter, "layer"), size, step, unit if step else "", labels if named else ()
        )


def imagej(page: tifffile.TiffPage, said: Mapping[str, Any], axes: str, notes: list[str]) -> Calibration:
    def unit(key: str, default: str = "") -> str:
        text = str(said.get(key, default))
        return canonical(re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text))

    across = unit("unit")
    x, y = _pixel_size(page) or (None, None)
    grid = _grid(x, y, across, unit("yunit", across)) if across or (x, y) != (1, 1) else Grid()
    steps = {
        "Z": (_positive(said.get("spacing", 1 if across else None)), unit("zunit", across)),
        "T": (_positive(said.get("finterval")), unit("tunit", "s")),
    }
    stacked = [letter for letter in axes if letter not in "YXS"]
    labels = said.get("Labels")
    named = {stacked[0]: tuple(map(str, labels))} if len(stacked) == 1 and isinstance(labels, list) else {}
    if said.get("cf") == 0:  # a straight line; it is also how ImageJ stores signed 16-bit values
        return Calibration(grid, steps, named, unit("vunit"), float(said["c1"]), float(said["c0"]))
    if "cf" in said:
        notes.append("Its non-linear ImageJ calibration function is not applied.")
    return Calibration(grid, steps, named)


def ome(pixels: ElementTree.Element) -> Calibration:
    def measure(name: str, default: str) -> tuple[float | None, str]:
        return _positive(pixels.get(name)), canonical(pixels.get(f"{name}Unit", default))

    (x, across), (y, down) = measure("PhysicalSizeX", "µm"), measure("PhysicalSizeY", "µm")
    steps = {"Z": measure("PhysicalSizeZ", "µm"), "T": measure("TimeIncrement", "s")}
    names = tuple(channel.get("Name", "") for channel in pixels.findall("{*}Channel"))
    return Calibration(_grid(x, y, across, down), steps, {"C": names})


def plain(page: tifffile.TiffPage, described: Mapping[str, Any]) -> Calibration:
    size, unit = _pixel_size(page), _RESOLUTION_UNITS.get(page.resolutionunit)
    if size and unit and not (unit == "cm" and round(2.54 / size[0]) in _PRINT_DPI):
        return Calibration(_grid(*size, unit, unit))
    if size and "pixel_unit" in described:
        return Calibration(Grid(size, str(described["pixel_unit"])))
    return Calibration()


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
    for letter, axis in zip(axes, header.stack, strict=True):
        if axis.step and letter in "ZT":
            said["spacing" if letter == "Z" else "finterval"] = abs(axis.step)
            if axis.unit not in ("", header.grid.unit, "s"):
                said[f"{letter.lower()}unit"] = escaped(axis.unit)
    if len(header.stack) == 1 and header.stack[0].labels:
        said["Labels"] = list(header.stack[0].labels)
    return said


def ome_metadata(header: Descriptor, axes: str) -> dict[str, Any]:
    said: dict[str, Any] = {}

    def measure(name: str, value: float, unit: str) -> None:
        said.update(
            {name: abs(value), f"{name}Unit": unit if unit in METRES or unit in _OME_TIMES else "pixel"}
        )

    for name, size in zip("XY", header.grid.pixel_size or (), strict=False):
        measure(f"PhysicalSize{name}", size, header.grid.unit)
    for letter, axis in zip(axes, header.stack, strict=True):
        if letter == "Z" and axis.step:
            measure("PhysicalSizeZ", axis.step, axis.unit)
        elif letter == "T" and axis.step and axis.unit in _OME_TIMES:
            measure("TimeIncrement", axis.step, axis.unit)
        elif letter == "C" and axis.labels:
            said["Channel"] = {"Name": ["".join(filter(str.isprintable, label)) for label in axis.labels]}
    return said


def _pixel_size(page: tifffile.TiffPage) -> tuple[float, float] | None:
    (x, x_per), (y, y_per) = (page.tags.valueof(code, (0, 0)) for code in (282, 283))
    return (x_per / x, y_per / y) if x and y and x_per and y_per else None


def _grid(x: float | None, y: float | None, across: str, down: str) -> Grid:
    if not x:
        return Grid()
    if y and across != down and across in METRES and down in METRES:
        y *= METRES[down] / METRES[across]
    return Grid((x, y or x), across)


def _positive(value: Any) -> float | None:
    try:
        number = abs(float(value))
    except (TypeError, ValueError):
        return None
    return number if 0 < number < math.inf else None
