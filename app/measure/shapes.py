"""What is measured. Positions are (column, row) of whole pixels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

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


@dataclass(frozen=True)
class Area:
    """A rectangle, or the pixels whose centres lie in the ellipse that it encloses."""

    bounds: Region
    ellipse: bool = False

    def tiles(self) -> Iterator[Region]:
        return self.bounds.tiles(_TILE, _TILE)

    def inside(self, tile: Region) -> NDArray[np.bool_]:
        return self.holds(np.arange(tile.left, tile.right), np.arange(tile.top, tile.bottom)[:, None])

    def holds(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[np.bool_]:
        box = self.bounds
        x = (2 * columns + 1 - box.left - box.right) / box.width
        y = (2 * rows + 1 - box.top - box.bottom) / box.height
        return np.asarray(x**2 <= 1 - y**2 if self.ellipse else (np.abs(x) < 1) & (np.abs(y) < 1))
