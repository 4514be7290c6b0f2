"""A contact sheet: the picture at each value of a sweep, with the values under it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from floatscope.gl import Array, Descriptor, Progress, Region, UsageError

from ..recipe import sweeps
from ..recipe.sweeps import Cell
from ..run.processor import between
from . import legend, series
from .exported import Exported, whole
from .lettering import Lettering
from .options import INSIDE
from .series import Series, Size

_CELL, _SMALLEST_CELL = 400, 200  # the longer side, where no output size is given
_MOST_PIXELS = 2**27


@dataclass(frozen=True)
class Sheet:
    rgba: Array
    cells: tuple[tuple[Region, Cell], ...]  # each with its picture's place

    @property
    def header(self) -> Descriptor:
        return Descriptor(len(self.rgba), self.rgba.shape[1], channels=4, dtype=self.rgba.dtype)


def draw(exported: Exported, progress: Progress) -> Sheet:
    """One range serves all cells, unless the display takes one from each layer."""
    options, recipe = exported.options, exported.recipe
    swept = sweeps.parse(recipe, options.sweep or ())
    cells, apart = sweeps.cells(recipe, swept), recipe.display.per_layer
    owners, samples = {sweep.track.owner for sweep in swept}, 0 if apart else len(cells)
    painted = exported.root.descriptor.painted
    paints = [sweep.track.parameter for sweep in swept if sweep.track.owner in painted]
    # Of a paint's numbers, only these move the ticks of its bar.
    one_bar = not (apart or any(one.kind == "range" or one.name == "gamma" for one in paints))
    # What is asked for the sheet as a whole is not drawn in each cell.
    own = replace(options, title=None, colour_bar=options.colour_bar and not one_bar)
    each = replace(exported, options=replace(own, scale_bar=options.scale_bar and INSIDE))
    pictures = Series(each, lambda base, index: cells[index].applied(base), len(cells), owners, samples)
    largest = pictures.own_size
    size = options.size.of(*largest) if any(options.size) else _usual_size(*largest)
    if len(cells) * math.prod(size) > _MOST_PIXELS:
        raise UsageError(
            f"{len(cells)} cells of {size[0]:,} × {size[1]:,} are more than a sheet's {_MOST_PIXELS:,} "
            "pixels. Give a smaller --output-size, which is that of one cell."
        )
    first = pictures.range_share
    drawings = pictures.drawings(lambda *own: series.fitted(own, largest, size), between(progress, 0, first))
    images = []
    for drawing, bands in series.computed(
        exported.processor, drawings, len(cells), between(progress, first, 1 - first)
    ):
        images.append(whole(each.dressed(drawing, bands)[1]))
    columns = len(swept[0].steps) if len(swept) > 1 else _columns(len(cells), size)
    sheet = _laid_out(images, cells, columns, options.title or "")
    if options.colour_bar and one_bar:
        _, bands = legend.add_legend(sheet.header, [sheet.rgba], bars=drawing.bars, scale_bar=False)
        sheet = replace(sheet, rgba=whole(bands))
    return sheet


def _usual_size(width: int, height: int) -> Size:
    """A small picture grows by a whole factor, so that its pixels stay square."""
    longer = max(width, height)
    scale = _CELL / longer if longer > _CELL else math.ceil(_SMALLEST_CELL / longer)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _columns(count: int, size: Size) -> int:
    """For a sheet that is somewhat wider than it is high, and whose last row is as full as can be."""
    rows = max(1, round(math.sqrt(count * size[0] / size[1] / 2)))
    return math.ceil(count / min(rows, count))


def _laid_out(images: list[Array], cells: list[Cell], columns: int, title: str) -> Sheet:
    tall, wide = (max(image.shape[axis] for image in images) for axis in (0, 1))
    text_size = min(max(12, min(columns * wide // 80, wide // 10), tall // 24), 160)
    lettering, heading, gap = Lettering(text_size), Lettering(round(1.4 * text_size)), text_size * 2 // 3
    wide = max(wide, *(math.ceil(lettering.width(label)) for cell in cells for label in cell.labels))
    across, down = wide + gap, tall + len(cells[0].labels) * lettering.leading + gap * 3 // 2
    lines = heading.wrapped(title, columns * across - gap)
    width = max([columns * across + gap, *(math.ceil(heading.width(line)) + 2 * gap for line in lines)])
    start = gap + (len(lines) * heading.leading + gap) * bool(lines)
    sheet = Image.new("RGBA", (width, start + math.ceil(len(cells) / columns) * down), legend.PAPER)
    heading.write(sheet, gap, gap, lines, legend.INK)
    places = []
    for index, (image, cell) in enumerate(zip(images, cells, strict=True)):
        left, top = gap + index % columns * across, start + index // columns * down
        lettering.write(sheet, left + wide / 2, top + tall + gap / 3, cell.labels, legend.INK, centred=True)
        left, top = left + (wide - image.shape[1]) // 2, top + (tall - image.shape[0]) // 2
        sheet.paste(Image.fromarray(np.ascontiguousarray(image[..., :3])), (left, top))
        places.append((Region(left, top, left + image.shape[1], top + image.shape[0]), cell))
    return Sheet(np.asarray(sheet), tuple(places))
