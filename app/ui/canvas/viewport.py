"""Where an image lies in a widget. Screen positions are in device pixels, from the top left."""

import functools
import math
from dataclasses import dataclass, field, replace

from floatscope.gl import Affine, Descriptor, Placement, Region, View, pyramid

MAX_ZOOM = 512.0
_KEPT_IN_SIGHT = 40  # pixels of the image that a pan cannot push off the screen
_MOST_OBLONG = 64  # the ratio of a pixel's sides


@dataclass(frozen=True)
class Picture:
    """How a raster is laid on the screen, before zoom and pan."""

    lattice: Descriptor = field(default_factory=lambda: Descriptor(1, 1))
    bottom_up: bool = False
    right_to_left: bool = False
    sides: tuple[float, float] = (1.0, 1.0)  # of a pixel; the shorter is 1

    @classmethod
    def of(cls, raster: Descriptor) -> "Picture":
        """Pixels are square, but for those of a section through a stack, which has its true proportions."""
        grid = raster.grid
        x, y = grid.pixel_size if grid.pixel_size and raster.base and raster.base.plane else (1.0, 1.0)
        sides = min(max(x / y, 1.0), _MOST_OBLONG), min(max(y / x, 1.0), _MOST_OBLONG)
        return cls(raster.lattice, grid.bottom_up, grid.right_to_left, sides)

    @property
    def size(self) -> tuple[float, float]:
        return self.lattice.width * self.sides[0], self.lattice.height * self.sides[1]

    def at(self, zoom: float, left: float, top: float) -> Affine:
        """From the array's pixels to the screen's, with the picture's top left corner there."""
        (x, y), (width, height) = self.sides, self.size
        a, c = (-x * zoom, left + width * zoom) if self.right_to_left else (x * zoom, left)
        e, f = (-y * zoom, top + height * zoom) if self.bottom_up else (y * zoom, top)
        return Affine(a, 0, c, 0, e, f)


@dataclass(frozen=True)
class Viewport:
    screen: tuple[int, int] = (1, 1)
    picture: Picture = field(default_factory=Picture)
    zoom: float = 1.0  # screen pixels for the shorter side of a pixel
    corner: tuple[float, float] = (0.0, 0.0)  # where the picture's top left corner is on the screen
    fitted: bool = True  # it is fitted again when the screen's size changes

    @functools.cached_property
    def placement(self) -> Placement:
        """On whole pixels, so that at 1:1 and its multiples each of the image's pixels is a sharp square."""
        return Placement(*self.screen, self.picture.at(self.zoom, *map(round, self.corner)))

    @functools.cached_property
    def view(self) -> View:
        columns, rows = map(sorted, zip(self.to_image(0, 0), self.to_image(*self.screen), strict=True))
        region = Region(
            math.floor(columns[0]), math.floor(rows[0]), math.ceil(columns[1]), math.ceil(rows[1])
        )
        lattice = self.picture.lattice
        return View(lattice, region.within(lattice.extent.region()), max(self.placement.zooms), self.screen)

    def to_image(self, x: float, y: float) -> tuple[float, float]:
        a, _, c, _, e, f = self.placement.to_screen
        return (x - c) / a, (y - f) / e

    def from_image(self, column: float, row: float) -> tuple[float, float]:
        return self.placement.to_screen(column, row)

    def fit(self) -> "Viewport":
        pairs = list(zip(self.screen, self.picture.size, strict=True))
        zoom = self._allowed(min(room / size for room, size in pairs))
        left, top = ((room - size * zoom) / 2 for room, size in pairs)
        return replace(self, zoom=zoom, corner=(left, top), fitted=True)

    def resized(self, screen: tuple[int, int]) -> "Viewport":
        resized = replace(self, screen=screen)
        return (
            resized.fit()
            if self.fitted
            else resized.panned((screen[0] - self.screen[0]) / 2, (screen[1] - self.screen[1]) / 2)
        )

    def reframed(self, picture: Picture) -> "Viewport":
        """For another view of the same thing. The zoom stays, and so does the place of its centre."""
        reframed = replace(self, picture=picture)
        x, y = ((old - new) * self.zoom / 2 for old, new in zip(self.picture.size, picture.size, strict=True))
        return reframed.fit() if self.fitted else reframed.panned(x, y)

    def regridded(self, picture: Picture) -> "Viewport":
        """For the same ground on another grid. What is in the middle stays there, at the same size."""
        to_new = self.picture.lattice.pixels_in(picture.lattice)
        if self.fitted or to_new is None:
            return Viewport(self.screen, picture).fit()
        middle = self.screen[0] / 2, self.screen[1] / 2
        place = to_new(*self.picture.at(self.zoom, *self.corner).inverse(*middle))
        growth = abs(to_new.determinant) * math.prod(picture.sides) / math.prod(self.picture.sides)
        moved = replace(self, picture=picture)
        zoom = moved._allowed(whole_zoom(self.zoom / math.sqrt(growth)))
        x, y = picture.at(zoom, 0, 0)(*place)
        return replace(moved, zoom=zoom, corner=(middle[0] - x, middle[1] - y)).panned(0, 0)

    def zoomed(self, zoom: float, x: float, y: float) -> "Viewport":
        """The image's point at (x, y) stays there."""
        zoom = self._allowed(zoom)
        factor = zoom / self.zoom
        corner = (x + (self.corner[0] - x) * factor, y + (self.corner[1] - y) * factor)
        return replace(self, zoom=zoom, corner=corner).panned(0, 0)

    def panned(self, x: float, y: float) -> "Viewport":
        def along(axis: int, step: float) -> float:
            size = self.picture.size[axis] * self.zoom
            kept = min(size, _KEPT_IN_SIGHT)
            return max(kept - size, min(self.screen[axis] - kept, self.corner[axis] + step))

        return replace(self, corner=(along(0, x), along(1, y)), fitted=False)

    def _allowed(self, zoom: float) -> float:
        return max(min(1.0, 2 * pyramid.SMALLEST / max(self.picture.size)), min(MAX_ZOOM, zoom))


def whole_zoom(zoom: float) -> float:
    """A power of two, if only rounding keeps it from being one."""
    power = math.log2(zoom)
    return 2.0 ** round(power) if abs(power - round(power)) < 1e-6 else zoom
