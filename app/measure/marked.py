"""What the user has marked in a window, as a script gets it. Its public names are part of the interface."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Region

from .shapes import Aperture, Area, Pixel, Polygon, Roi, Shape, Transect, kind_of


@dataclass(frozen=True)
class Marked:
    """A mark on the result. `values[..., mark.rows, mark.columns]` is the box around it."""

    kind: str  # "rectangle", "ellipse", "polygon", "aperture", "line" or "point"
    rows: slice
    columns: slice
    # As (row, column): a point, a line's ends, a box's first and last pixel, the corners, or the centre.
    points: tuple[tuple[float, float], ...]
    _mark: Roi | Transect | Pixel = field(repr=False)
    _image: Region = field(repr=False)

    @classmethod
    def of(cls, mark: Roi | Transect | Pixel, image: Region) -> "Marked":
        left, top, right, bottom = mark.bounds
        ends: tuple[tuple[float, float], ...]
        match mark:
            case Area():
                kind, ends = kind_of(mark), ((left, top), (right - 1, bottom - 1))
            case Polygon():
                kind, ends = kind_of(mark), mark.corners
            case Aperture():
                kind, ends = kind_of(mark), (mark.centre,)
            case Transect():
                kind, ends = "line", (mark.start, mark.end)
            case Pixel():
                kind, ends = "point", (mark,)
        points = tuple((row, column) for column, row in ends)
        return cls(kind, slice(top, bottom), slice(left, right), points, mark, image)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """Of the result's rows and columns: true for the pixels that it covers."""
        if isinstance(self._mark, Shape):
            return self._mask_of(self._mark)
        mask, box = self._mask_of(None), self._mark.bounds
        along = np.linspace(self.points[0], self.points[-1], max(box.width, box.height))
        mask[tuple(np.rint(along).astype(int).T)] = True
        return mask

    @property
    def background(self) -> NDArray[np.bool_]:
        """The mask of an aperture's annulus. For any other mark it is false throughout."""
        return self._mask_of(self._mark.annulus(self._image) if isinstance(self._mark, Aperture) else None)

    def _mask_of(self, shape: Shape | None) -> NDArray[np.bool_]:
        mask = np.zeros((self._image.height, self._image.width), bool)
        if shape:
            for tile in shape.tiles():
                mask[tile.top : tile.bottom, tile.left : tile.right] = shape.inside(tile)
        return mask
