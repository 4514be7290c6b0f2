"""A result as it is seen: its range and colour bars, and the work that gives its picture band by band."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from floatscope.gl import (
    Array,
    ColourBar,
    Descriptor,
    Display,
    Engine,
    Grid,
    Limits,
    Node,
    Paint,
    Palette,
    Part,
    Progress,
    Region,
    Table,
    TexelFormat,
    Work,
    bars,
    hold,
    limits,
    read_picture,
    resized,
    rgb,
)

from ..recipe import colormaps
from ..run.processor import cut_into_bands

Band = Callable[[Engine], Work[Array]]  # gives (row, column, RGBA)


def colours(display: Display) -> Table:
    return Table.of(colormaps.table(display.colormap, display.reverse))


def ramp(display: Display, channels: int) -> Array:
    """The colours of a colour bar, from low to high. A composite's is its chosen channel's."""
    if tints := display.tints(channels):
        return colormaps.table("gray") * np.array(rgb(tints[display.chosen(channels)].colour), np.float32)
    mapped = len(limits.shown_channels(display, channels)) == 1
    return colormaps.table(display.colormap, display.reverse) if mapped else colormaps.table("gray")


@dataclass(frozen=True)
class Grade:
    """How a result's values become colours."""

    limits: Limits
    palette: Palette
    bars: tuple[ColourBar, ...]

    @classmethod
    def of(
        cls, engine: Engine, root: Node, paints: Sequence[Paint], display: Display, found: Limits
    ) -> Work["Grade"]:
        table = colours(display)
        palette = Palette.of(engine, display, table, found, root.extent.channels)
        return cls(found, palette, (yield from bars.of_picture(engine, root, paints, display, table, found)))


def graded(
    root: Node,
    scope: Part,
    display: Display,
    paints: Sequence[Paint],
    engine: Engine,
    progress: Progress,
    *,
    on_disk: bool = False,
) -> Work[tuple[Node, Grade]]:
    """By the values in `scope`. The node is quick to scan there, if the range had to compute them."""
    node = root
    if limits.needs_values(display, root.descriptor):
        node = yield from hold(engine, root, scope, progress, on_disk=on_disk)
    found = yield from limits.find(engine, node, scope, display)
    return node, (yield from Grade.of(engine, root, paints, display, found))


@dataclass(frozen=True)
class Drawing:
    """One picture that is still to be computed."""

    header: Descriptor  # with row 0 at the top
    bands: Sequence[Band]  # from the top down, to be run in that order
    bars: tuple[ColourBar, ...]
    measured: Grid | None  # that a scale bar goes by; None where the picture has no one scale
    caption: str = ""  # for a stamp


def flat(
    node: Node,
    grade: Grade,
    layer: int,
    region: Region,
    size: tuple[int, int],
    format: TexelFormat,
    reduction: str,
) -> Drawing:
    upwards, leftwards = node.descriptor.grid.bottom_up, node.descriptor.grid.right_to_left
    in_pixels = Grid((region.width / size[0], region.height / size[1]), "px")
    if size != (region.width, region.height):
        node = resized(node, region, *size, reduction)
        region = node.whole.region

    def band(part: Part, engine: Engine) -> Work[Array]:
        (pixels,) = yield from read_picture(engine, node, part, grade.palette, format)
        shown: Array = pixels[:: -1 if upwards else 1, :: -1 if leftwards else 1]
        return shown

    header = node.descriptor.cropped(region).flipped(upwards, leftwards)
    header = replace(header, stack=(), channels=4, channel_names=(), dtype=format.dtype, same_quantity=False)
    parts = cut_into_bands(Part(range(layer, layer + 1), region), format.bytes, upwards=upwards)
    measured = header.grid if header.grid.pixel_size else in_pixels
    return Drawing(header, [partial(band, part) for part in parts], grade.bars, measured)
