"""A strip below an exported picture, with colour bars and a scale bar."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from floatscope.gl import ColourBar, Descriptor

from ..data import coordinates
from ..data.prefixes import Prefixed, prefixed
from . import ticks

PAPER, INK = (255, 255, 255, 255), (32, 32, 32, 255)
_MAX_TEXT_SIZE = 160
# Pillow's own font lacks "µ" and "Å", so one of each system's is tried first.
_FONTS = ("DejaVuSans.ttf", "LiberationSans-Regular.ttf", "segoeui.ttf", "Arial.ttf", "Helvetica.ttc")


def add_legend(
    header: Descriptor,
    bands: Iterable[NDArray[Any]],
    *,
    bars: Sequence[ColourBar],
    scale_bar: bool,
) -> tuple[Descriptor, Iterator[NDArray[Any]]]:
    """Appends the strip to each layer of an RGBA picture. No pixel of the picture is covered or moved."""
    if not bars and not scale_bar:
        return header, iter(bands)
    strip = _Strip(header.width, header.height, len(bars) + scale_bar)
    margin, span = strip.size, header.width - 2 * strip.size
    side_by_side = bool(bars) and scale_bar and span >= 32 * strip.size
    for index, bar in enumerate(bars):
        if index:
            strip.new_row()
        strip.colour_bar(margin, round(0.6 * span) if side_by_side else span, bar, bars)
    if scale_bar:
        if bars and not side_by_side:
            strip.new_row()
        strip.scale_bar(header.width - margin, (0.3 if side_by_side else 0.5) * span, *pixel_width_of(header))
    pixels = strip.pixels().astype(header.dtype) * header.dtype.type(np.iinfo(header.dtype).max // 255)

    def extended() -> Iterator[NDArray[Any]]:
        rows = 0
        for band in bands:
            yield band
            rows += len(band)
            if len(band) and rows % header.height == 0:
                yield pixels

    return replace(header, height=header.height + len(pixels)), extended()


def unit_of(bar: ColourBar) -> Prefixed:
    """The one that suits its values."""
    return prefixed(float(np.abs(np.nan_to_num(bar.values[[0, -1]])).max()), bar.unit)


def caption(bar: ColourBar) -> str:
    """Such as "slope (deg)"."""
    unit = unit_of(bar).unit
    return f"{bar.title} ({unit})" if bar.title and unit else bar.title or unit


class _Strip:
    """Rows, each a bar with text under it. Every measure follows from the text's size."""

    def __init__(self, width: int, picture_height: int, rows: int) -> None:
        self.size = round(min(max(11, min(width / 55, picture_height / 12)), _MAX_TEXT_SIZE))
        self._font, self._ascii_only = font_of(self.size)
        self._row_height = round(3.1 * self.size)
        self._top = round(0.8 * self.size)
        self._image = Image.new("RGBA", (width, self._top + rows * self._row_height), PAPER)
        self._draw = ImageDraw.Draw(self._image)
        self._line = max(1, round(self.size / 14))

    def new_row(self) -> None:
        self._top += self._row_height

    def pixels(self) -> NDArray[np.uint8]:
        return np.asarray(self._image)[: self._top + self._row_height]

    def colour_bar(self, left: int, width: int, bar: ColourBar, among: Sequence[ColourBar]) -> None:
        """All those that it is `among` are equally long."""
        marks = ticks.along(bar.values)
        shown, unit = self._caption_of(bar, width)
        longest = max(self._font.getlength(self._caption_of(one, width)[1]) for one in among)
        width = max(2, width - (math.ceil(longest) + self.size // 2 if longest else 0))
        colours = np.round(bar.colours * 255).astype(np.uint8)
        top, bottom, line = self._top, self._top + self.size, self._line
        ramp = colours[np.rint(np.linspace(0, len(colours) - 1, width)).astype(int), :3]
        self._draw.rectangle((left - line, top - line, left + width - 1 + line, bottom - 1 + line), INK)
        self._image.paste(Image.fromarray(np.repeat(ramp[np.newaxis], self.size, axis=0)), (left, top))
        self._draw.text((left + width + self.size // 2, (top + bottom) / 2), unit, INK, self._font, "lm")

        labelled = list(zip(marks, labels([shown.number(value) for _, value in marks]), strict=True))
        spans = [self._place(label, left + place * (width - 1)) for (place, _), label in labelled]
        for index in ticks.with_room(spans, self.size / 2):
            edge = left + round(marks[index][0] * (width - 1)) - line // 2
            self._draw.rectangle((edge, bottom, edge + line - 1, bottom + self.size // 3), INK)
            self._caption(labelled[index][1], spans[index][0])

    def _caption_of(self, bar: ColourBar, width: int) -> tuple[Prefixed, str]:
        """The unit of its ticks, and the text beside it, within half the width. A long title is cut."""
        shown = unit_of(bar)
        cuts = (
            replace(bar, title=f"{bar.title[:end]}…") for end in range(min(len(bar.title), 200) - 1, 1, -1)
        )
        for text in map(self._printable, (caption(bar), *map(caption, cuts), shown.unit)):
            if self._font.getlength(text) + self.size // 2 <= width / 2:
                return shown, text
        return Prefixed(""), ""

    def scale_bar(self, right: int, longest: float, pixel_width: float, unit: str) -> None:
        length, per_unit, unit = round_length(max(1, longest) * pixel_width, unit)
        pixels = max(1, round(length * per_unit / pixel_width))
        top = self._top + round(0.5 * self.size)
        self._draw.rectangle((right - pixels, top, right - 1, self._top + self.size - 1), INK)
        label = self._printable(f"{length:g} {unit}")
        self._caption(label, self._place(label, right - pixels / 2)[0])

    def _place(self, label: str, centre: float) -> tuple[float, float]:
        """Where a label starts and stops, centred as nearly as the strip's edges allow."""
        length, edge = self._font.getlength(label), self.size / 4
        start = max(edge, min(centre - length / 2, self._image.width - edge - length))
        return start, start + length

    def _caption(self, label: str, start: float) -> None:
        # A clipped number would read as another number.
        if start + self._font.getlength(label) <= self._image.width:
            self._draw.text((round(start), self._top + round(1.4 * self.size)), label, INK, self._font, "la")

    def _printable(self, text: str) -> str:
        return spelled(text, self._ascii_only)


def spelled(text: str, ascii_only: bool) -> str:
    text = " ".join(text.split())
    if not ascii_only:
        return text
    text = text.translate({ord("µ"): "u", ord("μ"): "u", ord("Å"): "Angstrom", ord("°"): "deg "})
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def font_of(size: int) -> tuple[ImageFont.FreeTypeFont | ImageFont.ImageFont, bool]:
    """A font, and whether it can be trusted with ASCII only."""
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, size), False
        except OSError:
            continue
    return ImageFont.load_default(size), True


def labels(values: Sequence[float]) -> list[str]:
    """In one notation, with the fewest digits that put each within 1% of the way to its nearest neighbour."""
    rounded = []
    for value in values:
        gap = min((abs(value - other) for other in values if other != value), default=abs(value) / 100)
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        rounded.append(
            0.0 if abs(value) <= gap * 1e-9 else next(x for x in shorter if abs(x - value) <= gap / 100)
        )
    positional = [np.format_float_positional(one, trim="-") for one in rounded]
    if 1e-4 <= max(map(abs, rounded), default=1) < 1e7:
        return positional
    scientific = [
        np.format_float_scientific(one, trim="-", exp_digits=1).replace("+", "") if one else "0"
        for one in rounded
    ]
    return min(positional, scientific, key=lambda texts: max(map(len, texts)))


def pixel_width_of(header: Descriptor) -> tuple[float, str]:
    """The length of a pixel along a row, and its unit. For degrees, metres at the picture's centre."""
    columns, rows = header.width / 2 - np.array([1.0, 0.0]), np.full(2, (header.height - 1) / 2)
    lengths, unit = coordinates.distances(header.grid, columns, rows)
    return float(lengths[1]), unit


def round_length(longest: float, unit: str) -> tuple[float, float, str]:
    """The longest 1, 2 or 5 × 10ⁿ that fits, in the unit that suits it: (number, `unit`s in one, name)."""
    unit, size = prefixed(longest, unit, angles=True, eager=True)
    per_unit = float(size)
    power = 10.0 ** math.floor(math.log10(longest / per_unit))
    return (
        next((step * power for step in (5, 2) if step * power <= longest / per_unit), power),
        per_unit,
        unit,
    )
