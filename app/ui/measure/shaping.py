"""What a drag makes of a mark. A shaping takes the pixel under the pointer, and whether Shift is held."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from floatscope.gl import Region

from ...measure.shapes import Aperture, Area, Pixel, Polygon, Roi, Transect
from .marks import Mark

Shaping = Callable[[Pixel, bool], Mark]
RADII = ("radius", "inner", "outer")


class Handle(NamedTuple):
    place: tuple[float, float]  # where it is drawn, among the pixels' corners
    pixel: Pixel  # that a drag takes hold of
    shaping: Shaping


def handles(mark: Roi | Transect) -> list[Handle]:
    def on(pixel: Pixel, shaping: Shaping) -> Handle:
        return Handle((pixel.column + 0.5, pixel.row + 0.5), pixel, shaping)

    match mark:
        case Transect():
            return [on(getattr(mark, end), partial(drawn_out, mark, end)) for end in ("end", "start")]
        case Polygon():
            return [on(one, partial(_cornered, mark, index)) for index, one in enumerate(mark.corners)]
        case Area(bounds=box):
            places = [(x, y) for x in box[::2] for y in box[1::2]]
            pixels = [Pixel(x, y) for x in (box.left, box.right - 1) for y in (box.top, box.bottom - 1)]
            return [
                Handle(place, pixel, partial(spanned, opposite, mark.ellipse))
                for place, pixel, opposite in zip(places, pixels, pixels[::-1], strict=True)
            ]
        case Aperture(centre=(x, y)):  # each on another side, so that those of a small one lie apart
            ends = ((x + mark.radius, y), (x, y + mark.inner), (x - mark.outer, y))
            return [
                Handle((x + 0.5, y + 0.5), Pixel(round(x), round(y)), partial(_widened, mark, name))
                for (x, y), name in zip(ends, RADII, strict=True)
            ]


def moved(mark: Roi | Transect, image: Region, start: Pixel, to: Pixel, _: bool) -> Mark:
    box = mark.bounds
    x = min(max(to.column - start.column, -box.left), image.right - box.right)
    y = min(max(to.row - start.row, -box.top), image.bottom - box.bottom)

    def shifted(pixel: Pixel) -> Pixel:
        return Pixel(pixel.column + x, pixel.row + y)

    match mark:
        case Transect():
            return Transect(shifted(mark.start), shifted(mark.end), mark.width)
        case Polygon():
            return Polygon(tuple(map(shifted, mark.corners)))
        case Area():
            return replace(mark, bounds=box.moved(x, y))
        case Aperture():
            return replace(mark, centre=(round(mark.centre[0] + x, 9), round(mark.centre[1] + y, 9)))


def drawn_out(line: Transect, end: str, to: Pixel, straight: bool) -> Transect:
    fixed = line.start if end == "end" else line.end
    to = in_line(fixed, to) if straight else to
    return Transect(fixed, to, line.width) if end == "end" else Transect(to, fixed, line.width)


def in_line(fixed: Pixel, to: Pixel) -> Pixel:
    """In the same row or the same column."""
    level = abs(to.column - fixed.column) >= abs(to.row - fixed.row)
    return Pixel(to.column, fixed.row) if level else Pixel(fixed.column, to.row)


def spanned(fixed: Pixel, ellipse: bool, to: Pixel, square: bool) -> Area:
    if square:
        side = min(abs(to.column - fixed.column), abs(to.row - fixed.row))
        to = Pixel(
            *(start + int(math.copysign(side, end - start)) for start, end in zip(fixed, to, strict=True))
        )
    return Area(fixed.bounds.joined(to.bounds), ellipse)


def circled(centre: Pixel, to: Pixel, _: bool = False) -> Aperture:
    """Its annulus has about four times its area."""
    radius = max(1.0, round(math.dist(centre, to), 1))
    return Aperture(centre, radius, round(1.5 * radius, 1), round(2.5 * radius, 1))


def _cornered(polygon: Polygon, index: int, to: Pixel, straight: bool) -> Polygon:
    corners = polygon.corners
    to = in_line(corners[index - 1], to) if straight else to
    return Polygon((*corners[:index], to, *corners[index + 1 :]))


def _widened(aperture: Aperture, name: str, to: Pixel, _: bool) -> Aperture:
    """A circle pushes those outside it, and stops at those inside."""
    radii = {one: getattr(aperture, one) for one in RADII} | {name: round(math.dist(aperture.centre, to), 1)}
    radius = max(radii["radius"], 1.0)
    inner = max(radii["inner"], radius)
    return Aperture(aperture.centre, radius, inner, max(radii["outer"], round(inner + 1, 9)))
