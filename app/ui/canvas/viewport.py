"""Where an image lies in a widget. Screen positions are in device pixels, from the top left."""

import functools
import math
from dataclasses import dataclass, replace

from floatscope.gl import Placement, Region, View, pyramid

MAX_ZOOM = 512.0
_KEPT_IN_SIGHT = 40  # pixels of the image that a pan cannot push off the screen


@dataclass(frozen=True)
class Viewport:
    screen: tuple[int, int] = (1, 1)
    image: tuple[int, int] = (1, 1)
    bottom_up: bool = False
    right_to_left: bool = False
    zoom: float = 1.0
    corner: tuple[float, float] = (0.0, 0.0)  # where the picture's top left corner is on the screen
    fitted: bool = True  # it is fitted again when the screen's size changes

    @functools.cached_property
    def placement(self) -> Placement:
        return Placement(*self.screen, *self.to_image(0, 0), self.zoom, self.bottom_up, self.right_to_left)

    @functools.cached_property
    def view(self) -> View:
        columns, rows = map(sorted, zip(self.to_image(0, 0), self.to_image(*self.screen), strict=True))
        region = Region(
            math.floor(columns[0]), math.floor(rows[0]), math.ceil(columns[1]), math.ceil(rows[1])
        )
        return View(self.image, region.within(Region(0, 0, *self.image)), self.placement.level)

    def to_image(self, x: float, y: float) -> tuple[float, float]:
        left, top = self._snapped
        return self._flipped((x - left) / self.zoom, (y - top) / self.zoom)

    def from_image(self, column: float, row: float) -> tuple[float, float]:
        (left, top), (across, down) = self._snapped, self._flipped(column, row)
        return left + across * self.zoom, top + down * self.zoom

    def fit(self) -> "Viewport":
        zoom = self._allowed(min(room / size for room, size in zip(self.screen, self.image, strict=True)))
        left, top = ((room - size * zoom) / 2 for room, size in zip(self.screen, self.image, strict=True))
        return replace(self, zoom=zoom, corner=(left, top), fitted=True)

    def resized(self, screen: tuple[int, int]) -> "Viewport":
        resized = replace(self, screen=screen)
        return (
            resized.fit()
            if self.fitted
            else resized.panned((screen[0] - self.screen[0]) / 2, (screen[1] - self.screen[1]) / 2)
        )

    def reframed(self, image: tuple[int, int]) -> "Viewport":
        """For another view of the same thing. The zoom stays, and so does the place of its centre."""
        reframed = replace(self, image=image)
        x, y = ((old - new) * self.zoom / 2 for old, new in zip(self.image, image, strict=True))
        return reframed.fit() if self.fitted else reframed.panned(x, y)

    def zoomed(self, zoom: float, x: float, y: float) -> "Viewport":
        """The image's point at (x, y) stays there."""
        zoom = self._allowed(zoom)
        factor = zoom / self.zoom
        corner = (x + (self.corner[0] - x) * factor, y + (self.corner[1] - y) * factor)
        return replace(self, zoom=zoom, corner=corner).panned(0, 0)

    def panned(self, x: float, y: float) -> "Viewport":
        def along(axis: int, step: float) -> float:
            size = self.image[axis] * self.zoom
            kept = min(size, _KEPT_IN_SIGHT)
            return max(kept - size, min(self.screen[axis] - kept, self.corner[axis] + step))

        return replace(self, corner=(along(0, x), along(1, y)), fitted=False)

    @property
    def _snapped(self) -> tuple[int, int]:
        """On whole pixels, so that at 1:1 and its multiples each of the image's pixels is a sharp square."""
        return round(self.corner[0]), round(self.corner[1])

    def _flipped(self, x: float, y: float) -> tuple[float, float]:
        """From the array's order to the picture's, or back."""
        return self.image[0] - x if self.right_to_left else x, self.image[1] - y if self.bottom_up else y

    def _allowed(self, zoom: float) -> float:
        return max(min(1.0, 2 * pyramid.SMALLEST / max(self.image)), min(MAX_ZOOM, zoom))
