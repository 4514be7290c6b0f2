"""A result as it is seen, at full resolution and band by band."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from floatscope.gl import (
    RGBA8,
    RGBA16,
    Array,
    ColourBar,
    Descriptor,
    Display,
    Engine,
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
from ..run.processor import Processor, cut_into_bands
from .sizes import OWN_SIZE, OutputSize
from .surfaces import SurfacePictures


@dataclass(frozen=True)
class Look:
    bits: int
    colour_bar: bool
    scale_bar: bool
    stack_range: bool
    size: OutputSize = OWN_SIZE
    surface: SurfacePictures | None = None  # it takes the place of the regions, the size and the scale bar


@dataclass(frozen=True)
class _Graded:
    node: Node  # quick to scan, where finding the range had to compute it
    palette: Palette
    bars: tuple[ColourBar, ...]


def colours(display: Display) -> Table:
    return Table.of(colormaps.table(display.colormap, display.reverse))


def ramp(display: Display, channels: int) -> Array:
    """The colours of a colour bar, from low to high. A composite's is its chosen channel's."""
    if tints := display.tints(channels):
        return colormaps.table("gray") * np.array(rgb(tints[display.chosen(channels)].colour), np.float32)
    mapped = len(limits.shown_channels(display, channels)) == 1
    return colormaps.table(display.colormap, display.reverse) if mapped else colormaps.table("gray")


def draw(
    processor: Processor,
    root: Node,
    layers: range,
    regions: Sequence[Region],
    display: Display,
    look: Look,
    progress: Progress,
    paints: Sequence[Paint] = (),
) -> Iterator[tuple[Descriptor, Iterator[Array]]]:
    """A header and RGBA bands for each region of each layer in turn. The range is that of the whole image."""
    format = RGBA16 if look.bits == 16 else RGBA8
    upwards, leftwards = root.descriptor.grid.bottom_up, root.descriptor.grid.right_to_left
    together = root.whole.layers if look.stack_range else layers
    # The range's share of the time.
    first = 0.6 if limits.needs_values(display, root.descriptor) and not display.per_layer else 0.0
    sizes = {region: look.size.of(region.width, region.height) for region in regions}
    share, graded = (1 - first) / (len(layers) * len(regions)), None
    for index, (layer, (place, region)) in enumerate(itertools.product(layers, enumerate(regions))):
        if graded is None or (display.per_layer and not place):
            scope = Part(range(layer, layer + 1) if display.per_layer else together, root.whole.region)
            graded = processor.run(
                partial(_grade, root, scope, display, paints), between(progress, index * share, first)
            )
        node = graded.node
        if look.surface:
            own = between(progress, first + index * share, share)
            drawn = look.surface.draw(processor, node, layer, graded.palette, format, own)
            yield _with_legend(*drawn, graded, replace(look, scale_bar=False))
            continue
        if sizes[region] != (region.width, region.height):
            node = resized(node, region, *sizes[region], display.reduction)
            region = node.whole.region
        header = node.descriptor.cropped(region).flipped(upwards, leftwards)
        header = replace(
            header, stack=(), channels=4, channel_names=(), dtype=format.dtype, same_quantity=False
        )
        parts = cut_into_bands(Part(range(layer, layer + 1), region), format.bytes, upwards=upwards)
        bands = processor.bands(
            partial(_read, node, graded.palette, format),
            parts,
            between(progress, first + index * share, share),
        )
        bands = (band[:: -1 if upwards else 1, :: -1 if leftwards else 1] for band in bands)
        yield _with_legend(header, bands, graded, look)


def between(progress: Progress, start: float, length: float) -> Progress:
    """For a piece of work that is this stretch of the whole."""
    return lambda share: progress(start + length * share)


def _read(node: Node, palette: Palette, format: TexelFormat, engine: Engine, part: Part) -> Work[Array]:
    return read_picture(engine, node, part, palette, format)


def _grade(
    root: Node, scope: Part, display: Display, paints: Sequence[Paint], engine: Engine, progress: Progress
) -> Work[_Graded]:
    node = (
        (yield from hold(engine, root, scope, progress))
        if limits.needs_values(display, root.descriptor)
        else root
    )
    found = yield from limits.find(engine, node, scope, display)
    palette = Palette.of(engine, display, colours(display), found, root.extent.channels)
    return _Graded(
        node, palette, (yield from bars.of_picture(engine, root, paints, display, colours(display), found))
    )


def _with_legend(
    header: Descriptor, bands: Iterator[Array], graded: _Graded, look: Look
) -> tuple[Descriptor, Iterator[Array]]:
    if not (look.colour_bar or look.scale_bar):
        return header, bands
    from .legend import add_legend

    return add_legend(header, bands, bars=graded.bars if look.colour_bar else (), scale_bar=look.scale_bar)
