"""What is measured. Positions are (column, row) of whole pixels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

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


@dataclass(frozen=True)
class Area:
    """A rectangle, or the pixels whose centres lie in the ellipse that it encloses."""

    bounds: Region
    ellipse: bool = False

    def tiles(self) -> Iterator[Region]:
        return self.bounds.tiles(_TILE, _TILE)

    def inside(self, tile: Region) -> NDArray[np.bool_]:
        if not self.ellipse:
            return np.ones((tile.height, tile.width), bool)
        box = self.bounds
        x = (2 * np.arange(tile.left, tile.right) + 1 - box.left - box.right) / box.width
        y = (2 * np.arange(tile.top, tile.bottom) + 1 - box.top - box.bottom) / box.height
        return x**2 <= 1 - y[:, None] ** 2
