"""What a node reads of an input in order to compute a part of itself.

A footprint has two halves: one says which pixels, and the other which layers.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from ..geometry import PIXELS, Cells, Extent, Region


class Across:
    """The pixels."""

    shared: ClassVar[bool] = False  # different tiles read the same ones, so they are worth keeping

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        """For `wanted` of the reader. The input is `whole`, and lies on `cells`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Halo(Across):
    """The reader's own pixels, and this many more on each side."""

    x: int = 0
    y: int = 0
    reader: Cells = PIXELS  # the grid on which the reader is computed; the halo is in pixels all the same

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        if self.reader == cells == PIXELS:
            return whole.within(wanted.grown(self.x, self.y)) if self.x or self.y else wanted
        return cells.covering(self.reader.pixels(wanted).grown(self.x, self.y)).within(whole)


@dataclass(frozen=True)
class Shift(Across):
    """The reader's pixel p is the input's p + (x, y)."""

    x: int
    y: int

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        return wanted.moved(self.x, self.y)


@dataclass(frozen=True)
class Everywhere(Across):
    shared = True

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        return whole


class Along:
    """The layers, as one run of their numbers."""

    shared: ClassVar[bool] = False  # different layers of the reader read the same ones

    def layers(self, wanted: range, given: Extent) -> range:
        """For `wanted` of the reader. `given` is the input's."""
        raise NotImplementedError


@dataclass(frozen=True)
class Near(Along):
    """The reader's own layers, and this many more to each side along the axis."""

    reach: int = 0

    def layers(self, wanted: range, given: Extent) -> range:
        if not self.reach:
            return wanted
        every, reach = Positions(0, given.depth - 1).layers(wanted, given), self.reach * given.stride
        return range(max(every.start, wanted.start - reach), min(every.stop, wanted.stop + reach))


@dataclass(frozen=True)
class Positions(Along):
    """These positions along the axis, wherever along it the reader's layer lies."""

    first: int
    last: int
    shared = True

    def layers(self, wanted: range, given: Extent) -> range:
        return self._spanned(wanted, given, given.stride * given.depth)

    def _spanned(self, wanted: range, given: Extent, run: int) -> range:
        """`run` layers of the reader belong to each position on the axes before this one."""
        stride, block = given.stride, given.stride * given.depth
        start, last = wanted[0] // run * block, wanted[-1] // run * block
        return range(start + self.first * stride, last + (self.last + 1) * stride)


@dataclass(frozen=True)
class Reduced(Positions):
    """The same for a reader that lacks the axis."""

    shared = False

    def layers(self, wanted: range, given: Extent) -> range:
        return self._spanned(wanted, given, given.stride)


@dataclass(frozen=True)
class Broadcast(Along):
    """A single image serves every layer."""

    shared = True

    def layers(self, wanted: range, given: Extent) -> range:
        return range(1)


@dataclass(frozen=True)
class Picked(Along):
    """One position along any one axis, which the reader lacks: an axis permutation takes one for each."""

    axis: int
    position: int

    def layer(self, wanted: int, given: Extent) -> int:
        return members(given.stack, self.axis, wanted)[self.position]

    def layers(self, wanted: range, given: Extent) -> range:
        return range(self.layer(wanted[0], given), self.layer(wanted[-1], given) + 1)


def members(stack: tuple[int, ...], axis: int, layer: int) -> range:
    """The layers of a stack that lie along `axis`, where `layer` counts through its other axes."""
    stride = math.prod(stack[axis + 1 :])
    first = layer // stride * stride * stack[axis] + layer % stride
    return range(first, first + stride * stack[axis], stride)


OWN_PIXELS, OWN_LAYERS = Halo(), Near()
