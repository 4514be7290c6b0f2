"""Where the user is measuring."""

import math
from dataclasses import replace
from typing import Literal, TypeVar

from PySide6.QtCore import QObject, Signal

from floatscope.gl import Affine, Descriptor, Region

from ...measure.provenance import pixel_under
from ...measure.shapes import MAX_WIDTH, Area, Pixel, Transect

Tool = Literal["line", "point", "rectangle", "ellipse"]
Mark = Transect | Pixel | Area
M = TypeVar("M", bound=Mark)


class Marks(QObject):
    """A region, and a line or a point whose values are plotted. They always lie inside the image.

    On a new grid they stay on their ground. One that cannot is set aside, until a grid has its place again.
    """

    changed = Signal()
    set_aside = Signal(str)  # a sentence for the status bar

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.plotted: Transect | Pixel | None = None
        self.area: Area | None = None
        self.found: Pixel | None = None  # the pixel that was last gone to
        self.tool: Tool | None = None  # what the next drag draws
        self.image = Region(0, 0, 0, 0)
        self._raster: object = None
        self._lattice = Descriptor(0, 0)
        # As they were drawn, and on what: going from grid to grid would add up the rounding.
        self._drawn_plotted: tuple[Transect | Pixel, Descriptor] | None = None
        self._drawn_area: tuple[Area, Descriptor] | None = None

    def __bool__(self) -> bool:
        return bool(self.plotted or self.area or self.found or self.tool)

    def place(self, mark: Mark) -> None:
        assert self.image.contains(mark.bounds)
        if isinstance(mark, Area):
            self.area, self._drawn_area = mark, (mark, self._lattice)
        else:
            self.plotted, self._drawn_plotted = mark, (mark, self._lattice)
        self.changed.emit()

    def point_out(self, pixel: Pixel) -> None:
        self.found = pixel
        self.changed.emit()

    def take_up(self, tool: Tool | None) -> None:
        self.tool = tool
        self.changed.emit()

    def remove_plotted(self) -> None:
        self.plotted = self._drawn_plotted = self.tool = None
        self.changed.emit()

    def remove_area(self) -> None:
        self.area = self._drawn_area = self.tool = None
        self.changed.emit()

    def clear(self) -> None:
        self.plotted = self.area = self.found = self.tool = self._drawn_plotted = self._drawn_area = None
        self.changed.emit()

    def follow(self, raster: object, lattice: Descriptor) -> None:
        """For the picture that is now shown. In another file, marks keep their pixels if they fit."""
        if raster is self._raster and lattice == self._lattice:
            return
        image, before = lattice.extent.region(), (self.image, self.plotted, self.area, self.found)
        if raster is self._raster:
            self.plotted = self._drawn_plotted and _carried(*self._drawn_plotted, lattice)
            self.area = self._drawn_area and _carried(*self._drawn_area, lattice)
            self.found = self.found and _carried(self.found, self._lattice, lattice)
            if (before[1] and not self.plotted) or (before[2] and not self.area):
                self.set_aside.emit("A mark with no place on this grid is set aside")
        else:
            self.found = self.found if image == self.image else None
            self.plotted = self.plotted if self.plotted and image.contains(self.plotted.bounds) else None
            self.area = self.area if self.area and image.contains(self.area.bounds) else None
            self._drawn_plotted = (self.plotted, lattice) if self.plotted else None
            self._drawn_area = (self.area, lattice) if self.area else None
        self._raster, self._lattice, self.image = raster, lattice, image
        if (image, self.plotted, self.area, self.found) != before:
            self.changed.emit()


def _carried(mark: M, old: Descriptor, new: Descriptor) -> M | None:
    to_new = old.pixels_in(new)
    moved = to_new and _mapped(mark, to_new)
    return moved if isinstance(moved, type(mark)) and new.extent.region().contains(moved.bounds) else None


def _mapped(mark: Mark, to_new: Affine) -> Mark | None:
    """None for a region that would lie aslant, or hold no pixel."""
    if isinstance(mark, Pixel):
        return pixel_under(to_new, mark)
    if isinstance(mark, Transect):
        width = min(max(1, round(mark.width * math.sqrt(abs(to_new.determinant)))), MAX_WIDTH)
        return Transect(pixel_under(to_new, mark.start), pixel_under(to_new, mark.end), width)
    a, b, _, d, e, _ = map(abs, to_new)
    xs, ys = map(sorted, zip(to_new(*mark.bounds[:2]), to_new(*mark.bounds[2:]), strict=True))
    box = Region(*map(round, (xs[0], ys[0], xs[1], ys[1])))
    return replace(mark, bounds=box) if box.area and min(b + d, a + e) < 1e-9 else None
