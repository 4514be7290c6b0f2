"""Which pixels and layers of the source belong to those of a result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floatscope.gl import Affine, Axis, Descriptor, Floats, Region

from .shapes import Area, Pixel, Read, Shape

_NUDGE = 1e-6  # of a pixel: a centre that falls on a border goes to the later pixel, whatever the rounding


class Partner(NamedTuple):
    """What has become of one of the source's axes."""

    axis: int  # of the result
    positions: range  # along the source's axis, one for each of the result's


@dataclass(frozen=True)
class Provenance:
    result: Descriptor
    source: Descriptor
    to_source: Affine

    @classmethod
    def of(cls, result: Descriptor, source: Descriptor) -> "Provenance | None":
        """None where the result lies in another plane, or came from another file's other pixels."""
        to_source = result.pixels_in(source)
        found = to_source and cls(result, source, to_source)
        return found if found and found.covered.area else None

    @property
    def covered(self) -> Region:
        """The source's pixels around the result."""
        return self.to_source.covering(self.result.extent.region()).within(self.source.extent.region())

    @property
    def is_one_to_one(self) -> bool:
        return self.to_source.on_lattice(max(self.result.width, self.result.height)) is not None

    @property
    def partners(self) -> list[Partner | None]:
        """For each axis of the source. None for one that the result has lost, or has resampled."""
        free = list(enumerate(self.result.stack))
        found: list[Partner | None] = []
        for axis in self.source.stack:
            match = next(((index, one) for index, one in free if one.name == axis.name), None)
            free = [one for one in free if one != match]
            positions = match and _positions(match[1], axis)
            found.append(Partner(match[0], positions) if match and positions else None)
        return found

    def layer(self, layer: int) -> int:
        """The source's, for one of the result. Along an axis with no partner it is the first."""
        indices = np.unravel_index(layer, self.result.extent.stack or (1,))
        own = [one.positions[indices[one.axis]] if one else 0 for one in self.partners]
        return int(np.ravel_multi_index(own, self.source.extent.stack)) if own else 0

    def pixel(self, pixel: Pixel) -> Pixel:
        """The source's pixel at the centre of one of the result's. It may lie outside the source."""
        return pixel_under(self.to_source, pixel)

    def pixel_of_result(self, pixel: Pixel) -> Pixel:
        return pixel_under(self.to_source.inverse, pixel)

    def at_centres(self, read: Read, region: Region) -> Floats:
        """The source's own values at the centres of the result's pixels, with NaN beyond its edge."""
        image = self.source.extent.region()
        columns, rows = (np.floor(one + _NUDGE).astype(int) for one in self.to_source(*_centres(region)))
        inside = (columns >= 0) & (columns < image.right) & (rows >= 0) & (rows < image.bottom)
        columns, rows = columns.clip(0, image.right - 1), rows.clip(0, image.bottom - 1)
        box = Region(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
        return np.where(inside[..., None], read(box)[rows - box.top, columns - box.left], np.nan)

    def ground(self, area: Shape) -> "Underlying":
        return Underlying(area, self.to_source, self.source.extent.region())


@dataclass(frozen=True)
class Underlying:
    """The source's pixels whose centres lie in the pixels of an area of the result."""

    area: Shape
    to_source: Affine
    image: Region  # the source's

    def tiles(self) -> Iterator[Region]:
        """At least one, even if the area lies off the source."""
        box = self.to_source.covering(self.area.bounds).within(self.image)
        return Area(box if box.area else Pixel(0, 0).bounds).tiles()

    def inside(self, tile: Region) -> NDArray[np.bool_]:
        if self.to_source.is_shift and all(part.is_integer() for part in map(float, self.to_source)):
            return self.area.inside(tile.moved(-int(self.to_source.c), -int(self.to_source.f)))
        return self.area.holds(*(np.floor(one + _NUDGE) for one in self.to_source.inverse(*_centres(tile))))


def _positions(axis: Axis, source: Axis) -> range | None:
    own, given = axis.picked or range(axis.size), source.picked or range(source.size)
    if own == given:
        return range(source.size)
    if axis.picked is None or own[0] not in given or own[-1] not in given:
        return None
    return range(given.index(own[0]), given.index(own[-1]) + 1, max(1, own.step // given.step))


def _centres(region: Region) -> tuple[Floats, Floats]:
    return np.arange(region.left, region.right) + 0.5, np.arange(region.top, region.bottom)[:, None] + 0.5


def pixel_under(to_other: Affine, pixel: Pixel) -> Pixel:
    return Pixel(*(math.floor(one + _NUDGE) for one in to_other(pixel.column + 0.5, pixel.row + 0.5)))
