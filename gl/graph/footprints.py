"""What a node reads of an input in order to compute a part of itself.

A footprint has two halves: one says which pixels, and the other which layers.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from ..affine import Affine
from ..geometry import PIXELS, Cells, Extent, Part, Region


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
class Wrapped(Halo):
    """A halo on a `Periodic` input. The region starts inside the image, and may run on past its far edges."""

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        left, top, right, bottom = wanted.grown(self.x, self.y)
        (left, right), (top, bottom) = (
            self._lap(left, right, whole.right),
            self._lap(top, bottom, whole.bottom),
        )
        return Region(left, top, right, bottom)

    @staticmethod
    def _lap(start: int, stop: int, size: int) -> tuple[int, int]:
        return (0, size) if stop - start >= size else (start % size, start % size + stop - start)


@dataclass(frozen=True)
class Shift(Across):
    """The reader's pixel p is the input's p + (x, y)."""

    x: int
    y: int

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        return wanted.moved(self.x, self.y)


@dataclass(frozen=True)
class Mapped(Across):
    """The pixels that an affine map takes the reader's to, and this many more on each side."""

    to_input: Affine
    x: int
    y: int
    reflects: bool  # what lies beyond an edge is read from inside it

    def region(self, wanted: Region, cells: Cells, whole: Region) -> Region:
        left, top, right, bottom = self.to_input.covering(wanted).grown(self.x, self.y)
        (left, right), (top, bottom) = (
            self._inside(left, right, whole.right),
            self._inside(top, bottom, whole.bottom),
        )
        return Region(left, top, right, bottom)

    def _inside(self, start: int, stop: int, size: int) -> tuple[int, int]:
        if self.reflects:
            start, stop = min(start, 2 * size - stop - 1), max(stop, 1 - start)
        return max(0, min(start, size - 1)), min(size, max(stop, 1))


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

    def part(self, wanted: Part, given: Extent) -> Part:
        """With the region that the other half of the footprint starts from."""
        return Part(self.layers(wanted.layers, given), wanted.region)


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


@dataclass(frozen=True)
class Selected(Along):
    """The reader has only these positions along the axis."""

    positions: range

    def layer(self, wanted: int, given: Extent) -> int:
        line, inner = divmod(wanted, given.stride)
        outer, index = divmod(line, len(self.positions))
        return (outer * given.depth + self.positions[index]) * given.stride + inner

    def layers(self, wanted: range, given: Extent) -> range:
        return range(self.layer(wanted[0], given), self.layer(wanted[-1], given) + 1)


@dataclass(frozen=True)
class Spread(Along):
    """The input lacks some adjoining axes of the reader's, and serves every position along them."""

    stride: int  # the layers between neighbours along the last of those axes
    count: int  # the positions along them all
    shared = True

    def layers(self, wanted: range, given: Extent) -> range:
        (first, start), (last, end) = (divmod(layer, self.stride) for layer in (wanted[0], wanted[-1]))
        if first != last:
            start, end = 0, self.stride - 1
        return range(first // self.count * self.stride + start, last // self.count * self.stride + end + 1)


@dataclass(frozen=True)
class Only(Along):
    """The reader's own layers, of which it uses those at these positions along the axis."""

    positions: tuple[int, ...]

    def part(self, wanted: Part, given: Extent) -> Part:
        """Where it uses none, one pixel: a kernel must have a texture all the same."""
        stride, depth, chosen = given.stride, given.depth, set(self.positions)
        layers, (left, top, _, _) = wanted
        first, last = (
            next((layer for layer in order if layer // stride % depth in chosen), None)
            for order in (layers, reversed(layers))
        )
        if first is None or last is None:
            return Part(layers[:1], Region(left, top, left + 1, top + 1))
        return Part(range(first, last + 1), wanted.region)


@dataclass(frozen=True)
class Resliced(Along):
    """The reader's rows are the positions along the axis, and its positions the input's rows or columns."""

    columns: bool
    level: int

    def part(self, wanted: Part, given: Extent) -> Part:
        side, stride = given.width if self.columns else given.height, given.stride
        (first, start, inner), (last, end, last_inner) = (
            (layer // stride // side, layer // stride % side, layer % stride)
            for layer in (wanted.layers[0], wanted.layers[-1])
        )
        if (first, start) != (last, end):
            inner, last_inner = 0, stride - 1
        if first != last:
            start, end = 0, side - 1
        left, top, right, bottom = wanted.region
        layers = range(
            (first * given.depth + (top << self.level)) * stride + inner,
            (last * given.depth + (bottom - 1 << self.level)) * stride + last_inner + 1,
        )
        start, stop = start >> self.level, (end >> self.level) + 1
        return Part(
            layers, Region(start, left, stop, right) if self.columns else Region(left, start, right, stop)
        )


def members(stack: tuple[int, ...], axis: int, layer: int) -> range:
    """The layers of a stack that lie along `axis`, where `layer` counts through its other axes."""
    stride = math.prod(stack[axis + 1 :])
    first = layer // stride * stride * stack[axis] + layer % stride
    return range(first, first + stride * stack[axis], stride)


OWN_PIXELS, OWN_LAYERS = Halo(), Near()
