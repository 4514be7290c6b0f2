"""What is measured. Positions are (column, row), with each pixel's centre at whole numbers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Floats, Region

Read = Callable[[Region], Floats]  # true values, as (row, column, channel)
MAX_WIDTH = 501
_TILE = 1024


class Pixel(NamedTuple):
    column: int
    row: int

    @property
    def bounds(self) -> Region:
        return Region(self.column, self.row, self.column + 1, self.row + 1)


@dataclass(frozen=True)
class Transect:
    """From one pixel's centre to another's."""

    start: Pixel
    end: Pixel
    width: int = 1

    @property
    def bounds(self) -> Region:
        return self.start.bounds.joined(self.end.bounds)


class Pixels(Protocol):
    """A set of pixels, tile by tile."""

    def tiles(self) -> Iterator[Region]: ...
    def inside(self, tile: Region) -> NDArray[np.bool_]: ...


class Shape(ABC):
    """The pixels whose centres lie in a figure."""

    if TYPE_CHECKING:  # a field of some, and a property of others

        @property
        def bounds(self) -> Region: ...

    def tiles(self) -> Iterator[Region]:
        return self.bounds.tiles(_TILE, _TILE)

    def inside(self, tile: Region) -> NDArray[np.bool_]:
        return self.holds(np.arange(tile.left, tile.right), np.arange(tile.top, tile.bottom)[:, None])

    @abstractmethod
    def holds(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.bool_]:
        """For whole numbers, which are broadcast together."""


@dataclass(frozen=True)
class Area(Shape):
    """A rectangle, or the ellipse that it encloses."""

    bounds: Region
    ellipse: bool = False

    def holds(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.bool_]:
        box = self.bounds
        x = (2 * columns + 1 - box.left - box.right) / box.width
        y = (2 * rows + 1 - box.top - box.bottom) / box.height
        return np.asarray(x**2 <= 1 - y**2 if self.ellipse else (np.abs(x) < 1) & (np.abs(y) < 1))


@dataclass(frozen=True)
class Polygon(Shape):
    """Its outline runs through the centres of its corners, and belongs to it.

    Where the outline crosses itself, the even-odd rule says what is inside.
    """

    corners: tuple[Pixel, ...]

    @property
    def bounds(self) -> Region:
        columns, rows = zip(*self.corners, strict=True)
        return Region(min(columns), min(rows), max(columns) + 1, max(rows) + 1)

    @property
    def edges(self) -> Iterator[tuple[Pixel, Pixel]]:
        return zip(self.corners, (*self.corners[1:], self.corners[0]), strict=True)

    def inside(self, tile: Region) -> NDArray[np.bool_]:
        """By scan lines in whole numbers, so that no rounding decides about a pixel on the outline."""
        crossings = np.zeros((tile.height, tile.width + 1), bool)
        outline = np.zeros((tile.height, tile.width), bool)
        for edge in self.edges:
            (y, x), (to_y, to_x) = sorted((row - tile.top, column - tile.left) for column, row in edge)
            rows = np.arange(max(y, 0), min(to_y, tile.height))
            beyond = x + (rows - y) * (to_x - x) // max(1, to_y - y) + 1
            crossings[rows, beyond.clip(0, tile.width)] ^= True
            count = math.gcd(to_x - x, to_y - y) or 1
            steps = np.arange(count + 1)
            columns, rows = x + steps * ((to_x - x) // count), y + steps * ((to_y - y) // count)
            held = (columns >= 0) & (columns < tile.width) & (rows >= 0) & (rows < tile.height)
            outline[rows[held], columns[held]] = True
        return np.asarray(np.logical_xor.accumulate(crossings[:, :-1], axis=1) | outline)

    def holds(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.bool_]:
        columns, rows = columns.astype(int), rows.astype(int)
        box = Region(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
        return np.asarray(self.inside(box)[rows - box.top, columns - box.left])


@dataclass(frozen=True)
class Annulus(Shape):
    """From the `inner` radius up to the `outer`, which is left out, as far as it lies in the image."""

    centre: tuple[float, float]
    inner: float
    outer: float
    image: Region

    @property
    def bounds(self) -> Region:
        return _around(self.centre, self.outer).within(self.image)

    def holds(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.bool_]:
        squares = (columns - self.centre[0]) ** 2 + (rows - self.centre[1]) ** 2
        ring = (self.inner**2 <= squares) & (squares < self.outer**2)
        return np.asarray(ring & Area(self.image).holds(columns, rows))


@dataclass(frozen=True)
class Aperture(Shape):
    """A circle, and the radii of the annulus that gives its background. Its centre may lie between pixels."""

    centre: tuple[float, float]
    radius: float
    inner: float
    outer: float

    @property
    def bounds(self) -> Region:
        return _around(self.centre, self.radius)

    @property
    def is_valid(self) -> bool:
        return 1 <= self.radius <= self.inner < self.outer

    def holds(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray((columns - self.centre[0]) ** 2 + (rows - self.centre[1]) ** 2 < self.radius**2)

    def annulus(self, image: Region) -> Annulus:
        return Annulus(self.centre, self.inner, self.outer, image)


Roi = Area | Polygon | Aperture  # what the user calls a region


def kind_of(roi: Roi) -> str:
    if isinstance(roi, Area):
        return "ellipse" if roi.ellipse else "rectangle"
    return "polygon" if isinstance(roi, Polygon) else "aperture"


def _around(centre: tuple[float, float], radius: float) -> Region:
    x, y = centre
    return Region(
        math.floor(x - radius) + 1, math.floor(y - radius) + 1, math.ceil(x + radius), math.ceil(y + radius)
    )
