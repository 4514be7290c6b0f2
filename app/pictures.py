"""A result as it is seen, at full resolution and band by band."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from floatscope import colormaps
from floatscope.dataset import Header
from floatscope.gl import holding
from floatscope.gl.display import Display
from floatscope.gl.download import read_picture
from floatscope.gl.engine import Engine
from floatscope.gl.geometry import Part
from floatscope.gl.nodes import Node
from floatscope.gl.picture import Palette
from floatscope.gl.plan import Plan
from floatscope.gl.statistics import limits
from floatscope.gl.tables import Table
from floatscope.gl.textures import RGBA8, RGBA16, Format
from floatscope.gl.work import Work
from floatscope.processing import Array, Processor, Progress, cut_into_bands

_TICKS = np.linspace(0, 1, 5)


@dataclass(frozen=True)
class Look:
    bits: int
    colour_bar: bool
    scale_bar: bool
    stack_range: bool


@dataclass(frozen=True)
class _Graded:
    node: Node  # quick to scan, where finding the range had to compute it
    palette: Palette
    ticks: list[tuple[float, float]]


def colours(display: Display) -> Table:
    return Table.of(colormaps.table(display.colormap, display.reverse))


def draw(
    processor: Processor,
    plan: Plan,
    part: Part,
    header: Header,
    display: Display,
    look: Look,
    progress: Progress,
) -> Iterator[tuple[Header, Iterator[Array]]]:
    """A header and RGBA bands for each layer. The range is that of the whole image, whatever the region."""
    root, format, upwards = plan.root(), RGBA16 if look.bits == 16 else RGBA8, header.grid.bottom_up
    header = replace(header.flipped() if upwards else header, stack=(), channels=4, dtype=format.dtype)
    together = root.whole.layers if look.stack_range else part.layers
    first = (
        0.6 if limits.needs_values(display) and not display.per_layer else 0.0
    )  # the range's share of the time
    graded = None
    for index, layer in enumerate(part.layers):
        if graded is None or display.per_layer:
            scope = Part(range(layer, layer + 1) if display.per_layer else together, root.whole.region)
            done = index / len(part.layers)
            graded = processor.run(
                partial(_grade, root, scope, display), partial(_between, progress, done, first)
            )
        parts = cut_into_bands(Part(range(layer, layer + 1), part.region), format.bytes, upwards=upwards)
        share = (1 - first) / len(part.layers)
        bands = processor.bands(
            partial(_read, graded, format), parts, partial(_between, progress, first + index * share, share)
        )
        bands = (band[::-1] for band in bands) if upwards else bands
        yield _with_legend(header, bands, graded, display, look)


def _between(progress: Progress, start: float, length: float, share: float) -> None:
    progress(start + length * share)


def _read(graded: _Graded, format: Format, engine: Engine, part: Part) -> Work[Array]:
    return read_picture(engine, graded.node, part, graded.palette, format)


def _grade(root: Node, scope: Part, display: Display, engine: Engine, progress: Progress) -> Work[_Graded]:
    node = (yield from holding.hold(engine, root, scope, progress)) if limits.needs_values(display) else root
    found = yield from limits.find(engine, node, scope, display)
    values = root.encoding.restore(limits.unstretched(_TICKS, found.ends(engine), display, found))
    ticks = [
        (float(tone), float(value)) for tone, value in zip(_TICKS, values, strict=True) if np.isfinite(value)
    ]
    return _Graded(node, Palette.of(engine, display, colours(display), found, root.extent.channels), ticks)


def _with_legend(
    header: Header, bands: Iterator[Array], graded: _Graded, display: Display, look: Look
) -> tuple[Header, Iterator[Array]]:
    if not (look.colour_bar or look.scale_bar):
        return header, bands
    from floatscope.legend import add_legend

    name = "gray" if len(graded.palette.channels) == 3 else display.colormap
    bar = np.round(colormaps.table(name, display.reverse and name == display.colormap) * 255).astype(np.uint8)
    return add_legend(
        header,
        bands,
        colours=bar if look.colour_bar else None,
        ticks=graded.ticks,
        unit=header.unit,
        scale_bar=look.scale_bar,
    )
