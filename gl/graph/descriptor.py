"""What a raster is, apart from its values: its shape, its place, its axes and its unit.

A file gives one, every step maps its inputs' to its result's, and whatever shows or writes a result reads the
root's.
"""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ..affine import IDENTITY, Affine
from ..errors import UsageError
from ..geometry import Extent, Region
from .axis import Axis
from .encoding import PLAIN, Encoding
from .grid import Grid
from .ground import Ground
from .lengths import metres_in


class Channel(NamedTuple):
    name: str
    role: Literal["colour", "alpha", "plain"]


class Base(NamedTuple):
    """Tells apart the rasters that others are made from by cropping, turning and resampling."""

    width: int
    height: int
    plane: str = ""  # names the axes that a reslice has made its columns and rows


_FREQUENCIES = "frequencies"  # the plane of a spectrum
RESLICED = "resliced"  # all that a reslice leaves in `native`: its input's descriptor, and its `columns`
_RGBA = (*(Channel(name, "colour") for name in ("Red", "Green", "Blue")), Channel("Alpha", "alpha"))


@dataclass(frozen=True)
class Descriptor:
    height: int
    width: int
    stack: tuple[Axis, ...] = ()  # a layer's number counts through these in C order
    channels: int = 1  # 3 is colour and 4 colour with alpha, unless they have `channel_names`
    dtype: np.dtype[Any] = field(default_factory=lambda: np.dtype(np.float32))  # of the true values
    grid: Grid = field(default_factory=Grid)
    unit: str = ""  # of the values
    flavour: str = ""  # the format module's name for the kind of file; an export keeps it where it can
    native: Mapping[str, Any] = field(default_factory=dict)  # what only that format's writer understands
    # From its pixels to those of the raster that it was made from, which is what `native` describes.
    to_base: Affine = IDENTITY
    base: Base | None = None  # that raster; None where it is this one
    band_names: tuple[str, ...] = ()  # the file's, one a channel, where there is no axis to label
    channel_names: tuple[str, ...] = ()  # of channels that are separate measurements, and not a colour
    along: int | None = None  # the axis along which stages work across layers; None goes by the axes' names
    same_quantity: bool = (
        True  # the values are still the file's kind, such as heights, and not derived from it
    )
    encoding: Encoding = PLAIN  # of the values on the device
    by_pixel: bool = False  # images of its size are paired with it pixel by pixel, wherever they lie
    is_light: bool = False  # the file holds linear light, with 1 for white
    palette: tuple[str, ...] = ()  # the file's colour for each whole value from 0 up, as #rrggbb
    painted: tuple[
        int, ...
    ] = ()  # the steps whose paint its colours are, from the bottom up; see Plan.paints
    packed: int = 0  # within a step: how many channels lie side by side in each texel of its one plane

    @property
    def layers(self) -> int:
        return math.prod(axis.size for axis in self.stack)

    @property
    def shape(self) -> tuple[int, ...]:
        colour = (self.channels,) if self.channels > 1 else ()
        return (*(axis.size for axis in self.stack), self.height, self.width, *colour)

    @functools.cached_property
    def extent(self) -> Extent:
        """The sizes alone. Unless `along` says otherwise, stages work along z, else along time, else along
        the longest axis that is not channels."""

        def rank(index: int) -> tuple[int, ...]:
            axis = self.stack[index]
            return axis.size > 1, axis.name == "z", axis.name == "time", axis.name != "channel", axis.size

        along = max(range(len(self.stack)), key=rank, default=0) if self.along is None else self.along
        return Extent(self.width, self.height, tuple(axis.size for axis in self.stack), along, self.channels)

    @property
    def roles(self) -> tuple[Channel, ...]:
        """Each channel's name and role."""
        if self.channels > 1 and not self.channel_names:
            return _RGBA[: self.channels]
        return tuple(Channel(name, "plain") for name in self.channel_names or ("",))

    @property
    def is_colour(self) -> bool:
        return self.roles[0].role == "colour"

    @property
    def has_alpha(self) -> bool:
        return self.roles[-1].role == "alpha"

    @property
    def measured_channels(self) -> range:
        """Those that count in statistics: all but alpha."""
        return range(self.channels - self.has_alpha)

    @functools.cached_property
    def ground(self) -> Ground:
        return Ground.of(self.grid, self.unit)

    @functools.cached_property
    def identity(self) -> str:
        """All of it that a stage's stored values can depend on, for a node's key."""
        return repr((self.extent, self.ground, self.layer_step, self.encoding.offset, self.encoding.scale))

    def without_axis(self, axis: int) -> "Descriptor":
        """Stages then work along the first axis that is left."""
        return replace(self, stack=self.stack[:axis] + self.stack[axis + 1 :], along=0)

    def of_layer(self, layer: int | None) -> "Descriptor":
        """One layer has no axes. None is all of them."""
        if layer is None or not self.stack:
            return self
        labels = self.stack[0].labels[layer : layer + 1] if len(self.stack) == 1 else ()
        return replace(self, stack=(), band_names=labels)

    def cropped(self, region: Region) -> "Descriptor":
        """Of a region inside this raster, which stays where it was on the map or the sky."""
        if not (region.area and self.extent.region().contains(region)):
            raise UsageError("A region must hold at least one pixel, and lie inside the image.")
        return self.regridded(region.width, region.height, Affine.shift(region.left, region.top))

    def regridded(self, width: int, height: int, to_own: Affine) -> "Descriptor":
        """Of a raster whose pixels `to_own` takes to this one's."""
        return replace(
            self,
            width=width,
            height=height,
            grid=self.grid.through(to_own),
            to_base=self.to_base.after(to_own),
            base=self._base,
        )

    def on_grid_of(self, other: "Descriptor") -> "Descriptor":
        """With the size and the place of a raster that has the same base."""
        return replace(
            self,
            width=other.width,
            height=other.height,
            grid=other.grid,
            to_base=other.to_base,
            base=other.base,
        )

    def unfolded(self) -> "Descriptor":
        """With each pixel's channels as a last axis. The planes stay in their order."""
        if self.channels == 1:
            return self
        axis = Axis("channel", self.channels, labels=tuple(channel.name for channel in self.roles))
        return replace(
            self,
            stack=(*self.stack, axis),
            channels=1,
            channel_names=(),
            band_names=(),
            painted=(),
            along=self.extent.axis,
        )

    def with_axis(self, axis: Axis) -> "Descriptor":
        """In place of the one along which stages work."""
        index = self.extent.axis
        return replace(self, stack=(*self.stack[:index], axis, *self.stack[index + 1 :]))

    def resliced(self, *, columns: bool) -> "Descriptor":
        """Its rows, or its columns, become the layers, and the axis the rows. That lies on no map."""
        axis, grid, step = self.stack[self.extent.axis], self.grid, self.layer_size
        name, side, width = ("x", self.width, self.height) if columns else ("y", self.height, self.width)
        along, across = (grid.pixel_size or (None, None))[:: 1 if columns else -1]
        return replace(
            self.with_axis(Axis(name, side, along, grid.unit if along else "")),
            width=width,
            height=axis.size,
            grid=Grid((across, step), grid.unit) if across and step else Grid(),
            native={RESLICED: (self, columns)},
            to_base=IDENTITY,
            base=Base(width, axis.size, f"{name} {axis.name}"),
            along=self.extent.axis,
        )

    @functools.cached_property
    def in_frequencies(self) -> "Descriptor":
        """Of its spectrum, as `fftshift` lays that out. The coordinates are cycles for each unit of length,
        and run the way that this raster's do."""
        grid = self.grid
        x, y = grid.pixel_size or (1.0, 1.0)
        unit = grid.unit if grid.pixel_size else "px"
        across, down = 1 / (x * self.width), 1 / (y * self.height)
        a, e = (
            -across if grid.right_to_left else across,
            -down if grid.transform and not grid.bottom_up else down,
        )
        transform = a, 0.0, -a * (self.width // 2 + 0.5), 0.0, e, -e * (self.height // 2 + 0.5)
        return replace(
            self,
            grid=Grid((across, down), unit and f"1/{unit}", grid.bottom_up, transform),
            native={},
            to_base=IDENTITY,
            base=Base(self.width, self.height, _FREQUENCIES),
            is_light=False,
            palette=(),
        )

    @property
    def is_spectrum(self) -> bool:
        return self._base.plane == _FREQUENCIES

    @property
    def layer_size(self) -> float | None:
        """The step along the axis in the grid's unit, where it is even and both are lengths."""
        axis, unit = self.stack[self.extent.axis] if self.stack else None, self.grid.unit
        if not (axis and axis.step and self.grid.pixel_size):
            return None
        if axis.unit == unit or (axis.name == "z" and not axis.unit):
            return abs(axis.step)
        own, other = metres_in(axis.unit), metres_in(unit)
        return abs(axis.step) * own / other if own and other else None

    @functools.cached_property
    def layer_step(self) -> float:
        """As stages see it: in the ground's unit if it is a length, else in the axis's own, else 1."""
        if (size := self.layer_size) and self.grid.pixel_size:
            return size * self.ground.pixel_size[0] / self.grid.pixel_size[0]
        if self.extent.depth == 1:
            return 1.0
        axis = self.stack[self.extent.axis]
        ends = axis.coordinates or (0, (axis.step or 1) * (axis.size - 1))
        step = abs(ends[-1] - ends[0]) / (axis.size - 1) or 1.0
        own, ground = metres_in(axis.unit), metres_in(self.ground.unit)
        return step * own / ground if own and ground else step

    @property
    def is_placed(self) -> bool:
        """Whether its pixels have a place on a map or the sky."""
        return bool(self.grid.transform) or self.grid.unit == "deg"

    def pixels_in(self, other: "Descriptor") -> Affine | None:
        """From its pixels to those of a raster with the same base. None for any other."""
        return other.to_base.inverse.after(self.to_base) if self._base == other._base else None

    @functools.cached_property
    def lattice(self) -> "Descriptor":
        """Only its size and its place in its base: equal for rasters whose pixels coincide."""
        return Descriptor(self.height, self.width, to_base=self.to_base, base=self._base)

    @property
    def _base(self) -> Base:
        return self.base or Base(self.width, self.height)

    def flipped(self, rows: bool = True, columns: bool = False) -> "Descriptor":
        """Of the same picture, stored with its rows, or its columns, reversed."""
        if not (rows or columns):
            return self
        mirror = Affine(1 - 2 * columns, 0, self.width * columns, 0, 1 - 2 * rows, self.height * rows)
        result = self.regridded(self.width, self.height, mirror)
        grid = replace(result.grid, bottom_up=self.grid.bottom_up != rows)
        return replace(result, grid=grid, native=self.native if grid.transform else {})
