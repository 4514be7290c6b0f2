"""The named dimensions of a variable: which are rows and columns, and what the others' layers stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Axis

from ..dates import dated

# The names of rows and of columns. They count only in pairs: a "height" without a "width" is an altitude.
_PLANES = (
    (r"(r|grid_|x)?lat(itude)?(_?\d+)?", r"(r|grid_|x)?lon(g|gitude)?(_?\d+)?"),
    (r"n?y(c|dim|_?\d+)?|projection_y_coordinate", r"n?x(c|dim|_?\d+)?|projection_x_coordinate"),
    (r"northing|south_north(_stag)?", r"easting|west_east(_stag)?"),
    (r"n?rows?", r"n?col(umn)?s?"),
    (r"lines?", r"samples?"),
    (r"height", r"width"),
)
_NEVER_IN_THE_PLANE = re.compile(r"t|time|c|channels?|bands?", re.IGNORECASE)
UNEVEN = "uneven"  # in `Descriptor.native`: the Coordinates of columns and of rows, where no transform fits


@dataclass(frozen=True)
class Coordinate:
    values: NDArray[np.float64] = field(compare=False)  # headers are compared, and arrays cannot be
    unit: str
    meaning: str  # its standard name
    letter: str = ""  # CF's `axis` attribute: X, Y, Z or T
    calendar: str = ""

    @property
    def step(self) -> float:
        return float(self.values[-1] - self.values[0]) / max(1, len(self.values) - 1)

    @property
    def even(self) -> bool:
        """Whether one step puts every value within a quarter of a pixel of where it belongs."""
        straight = np.linspace(self.values[0], self.values[-1], len(self.values))
        return bool(np.abs(self.values - straight).max() < abs(self.step) / 4)

    def at(self, positions: NDArray[np.float64]) -> NDArray[np.float64]:
        """Between its own positions it is linear, and beyond them it goes on as it ends."""
        values = np.pad(self.values, 1, "reflect", reflect_type="odd")
        return np.asarray(np.interp(positions, np.arange(-1, len(values) - 1), values))

    @property
    def attributes(self) -> dict[str, str]:
        return {"units": self.unit, "standard_name": self.meaning, "axis": self.letter}

    def compass(self, dimension: str) -> str:
        """Whether it runs "east" or "north" in degrees; nothing if neither."""
        for way, word in (("east", "lon(g|gitude)?"), ("north", "lat(itude)?")):
            named = any(
                re.fullmatch(word, name, re.I) for name in (dimension.rpartition("/")[2], self.meaning)
            )
            if re.fullmatch(rf"deg(rees?)?[_ ]?({way}|{way[0]})", self.unit, re.I) or (
                named and self.unit in ("", "deg")
            ):
                return way
        return ""


def image_plane(axes: Sequence[Axis], coordinates: Sequence[Coordinate | None]) -> tuple[int, int]:
    """Which axes are rows and columns. Unless the file says otherwise, the last two."""
    long = [number for number, axis in enumerate(axes) if axis.size > 1]

    def words(number: int) -> list[str]:
        name, found = axes[number].name, coordinates[number]
        way = {"north": "lat", "east": "lon"}.get(found.compass(name), "") if found else ""
        return [name, way, found.meaning, found.letter] if found else [name]

    for pair in _PLANES:
        down, across = (
            [number for number in long if any(re.fullmatch(pattern, word, re.I) for word in words(number))]
            for pattern in pair
        )
        if down and across and down[-1] != across[-1]:
            return down[-1], across[-1]
    spatial = [number for number in long if not _NEVER_IN_THE_PLANE.fullmatch(axes[number].name)]
    if len(spatial) > 1 and _NEVER_IN_THE_PLANE.fullmatch(axes[-1].name):
        return spatial[-2], spatial[-1]
    return len(axes) - 2, len(axes) - 1


def stack_axis(axis: Axis, coordinate: Coordinate | None, notes: list[str]) -> Axis:
    if not coordinate:
        return axis
    unit, *since = re.split(r"\s+since\s+", coordinate.unit, maxsplit=1, flags=re.IGNORECASE)
    axis = replace(axis.at(coordinate.values), unit=unit)
    return dated(replace(axis, epoch=since[0], calendar=coordinate.calendar), notes) if since else axis
