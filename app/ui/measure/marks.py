"""Where the user is measuring."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from PySide6.QtCore import QObject, Signal

from floatscope.gl import Affine, Descriptor, Region

from ...measure.provenance import pixel_under
from ...measure.shapes import MAX_WIDTH, Aperture, Area, Pixel, Polygon, Roi, Transect

Tool = Literal["line", "point", "rectangle", "ellipse", "polygon", "aperture"]
RegionPlot = Literal["layers", "radius"]  # what the regions' means are plotted against
Mark = Transect | Pixel | Roi
M = TypeVar("M", bound=Mark)


@dataclass(eq=False)
class _Kept:
    """A region as it was drawn, and on what: going from grid to grid would add up the rounding."""

    drawn: Roi
    lattice: Descriptor
    now: Roi | None  # None while it is set aside


class Marks(QObject):
    """Regions, and a line or a point whose values are plotted. They always lie inside the image.

    On a new grid they stay on their ground. One that cannot is set aside, until a grid has its place again.
    """

    changed = Signal()
    set_aside = Signal(str)  # a sentence for the status bar

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.plotted: Transect | Pixel | None = None
        self.found: Pixel | None = None  # the pixel that was last gone to
        self.tool: Tool | None = None  # what the next drag draws
        self.outline: tuple[Pixel, ...] = ()  # of a polygon in the making; the last follows the pointer
        self.image = Region(0, 0, 0, 0)
        self._raster: object = None
        self._lattice = Descriptor(0, 0)
        self._drawn_plotted: tuple[Transect | Pixel, Descriptor] | None = None
        self._kept: list[_Kept] = []
        self._chosen: _Kept | None = None
        self._region_plot: RegionPlot | None = None

    def __bool__(self) -> bool:
        return bool(self.plotted or self._kept or self.found or self.tool)

    @property
    def regions(self) -> tuple[Roi, ...]:
        """In the order in which they were drawn."""
        return tuple(one.now for one in self._kept if one.now)

    @property
    def chosen(self) -> int:
        """The index of the region that has the handles, and that commands act on. -1 without regions."""
        shown = self._shown
        return shown.index(self._chosen) if self._chosen in shown else len(shown) - 1

    @property
    def area(self) -> Roi | None:
        """The chosen region."""
        return self.regions[self.chosen] if self.regions else None

    @property
    def region_plot(self) -> RegionPlot | None:
        """While there is one, it takes the place of the line's or the point's."""
        return self._region_plot if self.regions else None

    def add(self, region: Roi) -> None:
        assert self.image.contains(region.bounds)
        self._chosen = _Kept(region, self._lattice, region)
        self._kept.append(self._chosen)
        self.changed.emit()

    def place(self, mark: Mark) -> None:
        """A region takes the place of the chosen one."""
        assert self.image.contains(mark.bounds)
        if isinstance(mark, Transect | Pixel):
            self.plotted, self._drawn_plotted, self._region_plot = mark, (mark, self._lattice), None
        elif self.regions:
            kept = self._shown[self.chosen]
            kept.drawn, kept.lattice, kept.now = mark, self._lattice, mark
        else:
            self.add(mark)
            return
        self.changed.emit()

    def choose(self, index: int) -> None:
        if index != self.chosen and 0 <= index < len(self.regions):
            self._chosen = self._shown[index]
            self.changed.emit()

    def plot_regions(self, against: RegionPlot | None) -> None:
        self._region_plot = against
        self.changed.emit()

    def point_out(self, pixel: Pixel) -> None:
        self.found = pixel
        self.changed.emit()

    def take_up(self, tool: Tool | None) -> None:
        self.tool, self.outline = tool, ()
        self.changed.emit()

    def sketch(self, outline: tuple[Pixel, ...]) -> None:
        if outline != self.outline:
            self.outline = outline
            self.changed.emit()

    def remove_plotted(self) -> None:
        """Whatever the plot shows."""
        if not self.region_plot:
            self.plotted = self._drawn_plotted = None
        self._region_plot = None
        self.take_up(None)

    def remove_area(self) -> None:
        if self.regions:
            self._kept.remove(self._shown[self.chosen])
        self._region_plot = self.region_plot
        self.take_up(None)

    def clear(self) -> None:
        self.plotted = self.found = self._drawn_plotted = self._region_plot = None
        self._kept = []
        self.take_up(None)

    def follow(self, raster: object, lattice: Descriptor) -> None:
        """For the picture that is now shown. In another file, marks keep their pixels if they fit."""
        if raster is self._raster and lattice == self._lattice:
            return
        image = lattice.extent.region()
        before = (self.image, self.plotted, self.regions, self.found, self.outline)
        if raster is self._raster:
            self.plotted = self._drawn_plotted and _carried(*self._drawn_plotted, lattice)
            for one in self._kept:
                one.now = _carried(one.drawn, one.lattice, lattice)
            self.found = self.found and _carried(self.found, self._lattice, lattice)
            if (before[1] and not self.plotted) or len(self.regions) < len(before[2]):
                self.set_aside.emit("A mark with no place on this grid is set aside")
        else:
            self.found = self.found if image == self.image else None
            self.plotted = self.plotted if self.plotted and image.contains(self.plotted.bounds) else None
            self._drawn_plotted = (self.plotted, lattice) if self.plotted else None
            self._kept = [one for one in self._kept if one.now and image.contains(one.now.bounds)]
            for one, region in zip(self._kept, self.regions, strict=True):
                one.drawn, one.lattice = region, lattice
            self._region_plot = self.region_plot  # it goes with the last region
        self.outline = self.outline if lattice == self._lattice else ()
        self._raster, self._lattice, self.image = raster, lattice, image
        if (image, self.plotted, self.regions, self.found, self.outline) != before:
            self.changed.emit()

    @property
    def _shown(self) -> list[_Kept]:
        return [one for one in self._kept if one.now]


def _carried(mark: M, old: Descriptor, new: Descriptor) -> M | None:
    to_new = old.pixels_in(new)
    moved = mark if old == new else to_new and _mapped(mark, to_new)
    return moved if isinstance(moved, type(mark)) and new.extent.region().contains(moved.bounds) else None


def _mapped(mark: Mark, to_new: Affine) -> Mark | None:
    """None for a box that would lie aslant, a circle that would be none, and a region with no pixel."""
    scale = math.sqrt(abs(to_new.determinant))
    a, b, _, d, e, _ = map(abs, to_new)
    match mark:
        case Pixel():
            return pixel_under(to_new, mark)
        case Transect():
            width = min(max(1, round(mark.width * scale)), MAX_WIDTH)
            return Transect(pixel_under(to_new, mark.start), pixel_under(to_new, mark.end), width)
        case Polygon():
            return Polygon(tuple(pixel_under(to_new, corner) for corner in mark.corners))
        case Aperture():
            x, y = to_new(mark.centre[0] + 0.5, mark.centre[1] + 0.5)
            exact = (x - 0.5, y - 0.5, mark.radius * scale, mark.inner * scale, mark.outer * scale)
            x, y, *radii = (round(one, 9) + 0.0 for one in exact)  # so that a quarter turn moves no pixel
            circle = Aperture((x, y), *radii)
            is_round = math.isclose(a * a + b * b + d * d + e * e, 2 * scale**2)
            return circle if is_round and circle.is_valid else None
        case Area():
            xs, ys = map(sorted, zip(to_new(*mark.bounds[:2]), to_new(*mark.bounds[2:]), strict=True))
            box = Region(*map(round, (xs[0], ys[0], xs[1], ys[1])))
            return replace(mark, bounds=box) if box.area and min(b + d, a + e) < 1e-9 else None
