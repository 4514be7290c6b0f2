"""What the user has marked in a window, as a script gets it. Its public names are part of the interface."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Region

from .shapes import Area, Pixel, Transect


@dataclass(frozen=True)
class Marked:
    """A mark on the result. `values[..., mark.rows, mark.columns]` is the box around it."""

    kind: str  # "rectangle", "ellipse", "line" or "point"
    rows: slice
    columns: slice
    points: tuple[tuple[int, int], ...]  # as (row, column): a point, a line's ends, or a box's first and last
    _shape: tuple[int, int] = field(repr=False)

    @classmethod
    def of(cls, mark: Area | Transect | Pixel, image: Region) -> "Marked":
        left, top, right, bottom = mark.bounds
        ends: tuple[Pixel, ...]
        if isinstance(mark, Area):
            kind, ends = (
                "ellipse" if mark.ellipse else "rectangle",
                (Pixel(left, top), Pixel(right - 1, bottom - 1)),
            )
        else:
            kind, ends = ("point", (mark,)) if isinstance(mark, Pixel) else ("line", (mark.start, mark.end))
        points = tuple((row, column) for column, row in ends)
        return cls(kind, slice(top, bottom), slice(left, right), points, (image.height, image.width))

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Of the result's rows and columns: true for the pixels that it covers."""
        mask = np.zeros(self._shape, bool)
        box = Region(self.columns.start, self.rows.start, self.columns.stop, self.rows.stop)
        if self.kind == "line":
            along = np.linspace(self.points[0], self.points[1], max(box.width, box.height))
            mask[tuple(np.rint(along).astype(int).T)] = True
        else:
            mask[self.rows, self.columns] = Area(box, self.kind == "ellipse").inside(box)
        return mask
