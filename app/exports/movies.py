"""The frames of a movie: a recipe's animation, or else the layers of its result. They stream."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from floatscope.gl import (
    Array,
    Axis,
    Descriptor,
    FloatscopeError,
    Progress,
    UsageError,
    axis_index,
    channel_axis,
    limits,
)

from ..recipe import animation
from ..recipe.first_picture import suited
from ..run.processor import between, selected
from . import series
from .exported import Exported, Picture, whole
from .options import ALL_LAYERS, check_movie_size
from .pictures import Drawing
from .series import Series, Size

RANGE_SAMPLES = 16  # frames of an animation that its range comes from
_HELD_VALUES = 2**22  # a stack with more waits on disk while its frames are drawn


class Movie:
    """Raises FloatscopeError where there is nothing to play."""

    def __init__(self, exported: Exported) -> None:
        self._exported, recipe = exported, exported.recipe
        played = [] if exported.options.along else animation.played(recipe)
        self._series: Series | None = None
        timed = recipe.timed_steps if exported.runs_in_time and not exported.options.along else []
        if played or timed:
            self.count, self.rate = animation.frame_count(recipe), animation.frame_rate(recipe)
            owners = {*timed, *(track.owner for track in played)}
            self._series = Series(exported, animation.at_frame, self.count, owners, RANGE_SAMPLES)
        elif exported.options.animated:
            still = "The result does not depend on the frame."
            raise UsageError(
                still if recipe.timed_steps else "Only a mesh's view is animated, and this is a raster."
            )
        else:
            self._layers = _played_layers(exported)
            self.count, self.rate = len(self._layers), recipe.playback.fps or animation.LAYERS_A_SECOND
        self.own_size = self._series.own_size if self._series else exported.own_size
        self.size = exported.options.size.of(*self.own_size)

    def pictures(self, progress: Progress, indices: Sequence[int] | None = None) -> Iterator[Picture]:
        """Each at the size that it would have by itself."""
        for drawing, bands in self._computed(self._exported.options.size.of, progress, indices):
            yield self._exported.dressed(drawing, bands)

    def frames(self, progress: Progress, indices: Sequence[int] | None = None) -> Picture:
        """All of one size, along an axis of seconds. A picture of other proportions is set in no data."""
        check_movie_size(*self.size)
        nodata = self._exported.recipe.display.nodata
        drawn = self._computed(lambda *own: series.fitted(own, self.own_size, self.size), progress, indices)
        framed = (
            self._exported.dressed(*_framed(drawing, whole(bands), self.size, nodata))
            for drawing, bands in drawn
        )
        header, first = next(framed)
        bands = itertools.chain(first, itertools.chain.from_iterable(bands for _, bands in framed))
        time = Axis("time", self.count if indices is None else len(indices), 1 / self.rate, "s")
        return Descriptor(header.height, header.width, (time,), 4, header.dtype), bands

    def _computed(
        self, size: Callable[[int, int], Size], progress: Progress, indices: Sequence[int] | None
    ) -> Iterator[tuple[Drawing, Iterator[Array]]]:
        exported, indices = self._exported, range(self.count) if indices is None else indices
        if self._series:
            first = self._series.range_share
            drawings = self._series.drawings(size, between(progress, 0, first), indices)
            drawings = map(self._captioned, drawings, indices) if exported.options.stamp else drawings
        else:
            first = 0.4 * limits.needs_values(exported.recipe.display, exported.root.descriptor)
            drawings = self._of_layers(size(*self.own_size), between(progress, 0, first), indices)
        return series.computed(
            exported.processor, drawings, len(indices), between(progress, first, 1 - first)
        )

    def _captioned(self, drawing: Drawing, frame: int) -> Drawing:
        parts = drawing.caption, animation.caption(self._exported.recipe, frame)
        return replace(drawing, caption=", ".join(filter(None, parts)))

    def _of_layers(self, size: Size, progress: Progress, indices: Sequence[int]) -> Iterator[Drawing]:
        exported, root = self._exported, self._exported.root
        if exported.recipe.display.per_layer:
            exported.note("A movie has one range throughout, and not one for each layer.")
        large = root.whole.pixels * root.extent.channels > _HELD_VALUES
        node, grade = exported.graded(root.whole.layers, progress, on_disk=large)
        for index in indices:
            yield exported.drawing(node, grade, self._layers[index], exported.region, size)


def with_channels_together(exported: Exported) -> Exported:
    """As the window's composite, unless the user has chosen colours or layers. In turn they would flicker."""
    recipe, options, header = exported.recipe, exported.options, exported.plan.result.descriptor
    axis = channel_axis(header)
    if axis is None or options.layer is not None or options.along in (ALL_LAYERS, header.stack[axis].name):
        return exported
    named = options.along in ("", *(one.name for one in header.stack))  # a number would count other axes
    together = suited(recipe, header)
    if not (named and together.display.composite and 1 < header.stack[axis].size < header.layers):
        return exported
    return replace(exported, recipe=together) if "composite" in recipe.unchosen else exported


def playable(descriptor: Descriptor) -> Descriptor:
    """With only the axes that a movie can go along. A step can also name a pixel's channels as one."""
    return replace(descriptor, channels=1, channel_names=())


def _played_layers(exported: Exported) -> range:
    """All of them, or those along one axis through the chosen layer."""
    descriptor, along = playable(exported.root.descriptor), exported.options.along
    if descriptor.layers == 1:
        raise UsageError(
            "A movie needs something to play, and the result has one layer. "
            "Give --animate STEP.PARAMETER=FROM:TO."
        )
    named = along in (axis.name for axis in descriptor.stack)
    if (along == ALL_LAYERS and not named) or (not along and exported.options.layer is None):
        return range(descriptor.layers)
    try:
        axis = axis_index(descriptor, along) if along else descriptor.extent.axis
    except FloatscopeError as error:
        raise UsageError(f"--animate: {error}") from None
    extent = replace(descriptor.extent, axis=axis)
    layer = selected(extent, exported.options.layer or 0).layers.start
    start = layer - layer // extent.stride % extent.depth * extent.stride
    return range(start, start + extent.depth * extent.stride, extent.stride)


def _framed(drawing: Drawing, pixels: Array, size: Size, nodata: str) -> tuple[Drawing, list[Array]]:
    spare = size[1] - pixels.shape[0], size[0] - pixels.shape[1]
    if any(spare):
        own, (top, left) = pixels, (room // 2 for room in spare)
        pixels = np.full((size[1], size[0], 4), (*bytes.fromhex(nodata[1:]), 0), own.dtype)
        pixels[top : top + len(own), left : left + own.shape[1]] = own
        drawing = replace(drawing, header=replace(drawing.header, width=size[0], height=size[1]))
    return drawing, [pixels]
