"""The shapes of images, and parts of them."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple


class Region(NamedTuple):
    """Columns `left` up to `right` of rows `top` up to `bottom`, in the pixels of one level."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        left, top, right, bottom = self
        return (right - left) * (bottom - top) if right > left and bottom > top else 0

    def grown(self, x: int, y: int) -> "Region":
        return Region(self.left - x, self.top - y, self.right + x, self.bottom + y)

    def moved(self, x: int, y: int) -> "Region":
        return Region(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def without(self, other: "Region") -> list["Region"]:
        """What `other` leaves of it, as up to four regions."""
        common = self.within(other)
        if not common.area:
            return [self]
        rest = (
            self._replace(bottom=common.top),
            self._replace(top=common.bottom),
            common._replace(left=self.left, right=common.left),
            common._replace(left=common.right, right=self.right),
        )
        return [region for region in rest if region.area]

    def within(self, other: "Region") -> "Region":
        if other.contains(self):
            return self
        return Region(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def joined(self, other: "Region") -> "Region":
        return Region(
            min(self[0], other[0]), min(self[1], other[1]), max(self[2], other[2]), max(self[3], other[3])
        )

    def contains(self, other: "Region") -> bool:
        return self[0] <= other[0] and self[1] <= other[1] and self[2] >= other[2] and self[3] >= other[3]

    def reduced(self, levels: int) -> "Region":
        """The pixels that cover this region, `levels` halvings on."""
        return Region(
            self.left >> levels, self.top >> levels, -(-self.right >> levels), -(-self.bottom >> levels)
        )

    def enlarged(self, levels: int) -> "Region":
        return Region(*(edge << levels for edge in self))

    def aligned(self, levels: int) -> "Region":
        """Grown to multiples of 2**levels."""
        return self.reduced(levels).enlarged(levels)

    def tiles(self, width: int, height: int) -> Iterator["Region"]:
        for top in range(self.top, self.bottom, height):
            for left in range(self.left, self.right, width):
                yield Region(left, top, min(left + width, self.right), min(top + height, self.bottom))


class Part(NamedTuple):
    """A region of some layers."""

    layers: range
    region: Region

    def joined(self, other: "Part") -> "Part":
        if self == other:
            return self
        layers = range(min(self.layers.start, other.layers.start), max(self.layers.stop, other.layers.stop))
        return Part(layers, self.region.joined(other.region))

    @property
    def pixels(self) -> int:
        layers, (left, top, right, bottom) = self
        return (right - left) * (bottom - top) * len(layers)

    def contains(self, other: "Part") -> bool:
        own, layers = self.layers, other.layers
        return own.start <= layers.start and own.stop >= layers.stop and self.region.contains(other.region)


class Cells(NamedTuple):
    """A coarser grid over an image. Each cell has `entries` values, side by side in one row."""

    width: int = 1
    height: int = 1
    entries: int = 1

    def covering(self, pixels: Region) -> Region:
        """The entries of the cells that these pixels lie in."""
        left, right = pixels.left // self.width, -(-pixels.right // self.width)
        return Region(
            left * self.entries,
            pixels.top // self.height,
            right * self.entries,
            -(-pixels.bottom // self.height),
        )

    def pixels(self, entries: Region) -> Region:
        left, right = entries.left // self.entries, -(-entries.right // self.entries)
        return Region(
            left * self.width, entries.top * self.height, right * self.width, entries.bottom * self.height
        )


PIXELS = Cells()


class Run(NamedTuple):
    """The pixels that one invocation computes, where a stage does its own register blocking.

    Runs lie on a grid from the raster's first pixel, so that no tiling changes what they have in common.
    """

    width: int
    height: int
    margin: int = 0  # how far apart the offsets may lie that it reads from shared memory

    def covering(self, pixels: Region) -> Region:
        """In runs."""
        return Cells(self.width, self.height).covering(pixels)


@dataclass(frozen=True)
class Extent:
    width: int
    height: int
    stack: tuple[int, ...] = ()  # a layer's number counts through these axes in C order
    axis: int = 0  # the one along which stages work across layers
    channels: int = 1

    @functools.cached_property
    def layers(self) -> int:
        return math.prod(self.stack)

    @property
    def depth(self) -> int:
        """The length of `axis`."""
        return self.stack[self.axis] if self.stack else 1

    @property
    def stride(self) -> int:
        """How many layers lie between neighbours along `axis`."""
        return math.prod(self.stack[self.axis + 1 :])

    def region(self, level: int = 0) -> Region:
        return Region(0, 0, self.width, self.height).reduced(level)

    def whole(self, level: int = 0) -> Part:
        return Part(range(self.layers), self.region(level))

    def without_axis(self) -> "Extent":
        return replace(self, stack=self.stack[: self.axis] + self.stack[self.axis + 1 :], axis=0)

    def __str__(self) -> str:
        layers = f" in {'×'.join(map(str, self.stack))} layers" if self.layers > 1 else ""
        return f"{self.width}×{self.height}{layers}" + (
            f" with {self.channels} channels" if self.channels > 1 else ""
        )
