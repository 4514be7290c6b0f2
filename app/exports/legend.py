"""A strip below an exported picture, with a colour bar and a scale bar."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from floatscope.gl import Descriptor

from ..data import coordinates
from ..data.prefixes import Prefixed, prefixed

_PAPER, _INK = (255, 255, 255, 255), (32, 32, 32, 255)
_MAX_TEXT_SIZE = 160
# Pillow's own font lacks "µ" and "Å", so one of each system's is tried first.
_FONTS = ("DejaVuSans.ttf", "LiberationSans-Regular.ttf", "segoeui.ttf", "Arial.ttf", "Helvetica.ttc")


def add_legend(
    header: Descriptor,
    bands: Iterable[NDArray[Any]],
    *,
    colours: NDArray[np.uint8] | None,
    ticks: Sequence[tuple[float, float]],
    unit: str,
    scale_bar: bool,
) -> tuple[Descriptor, Iterator[NDArray[Any]]]:
    """Appends the strip to each layer of an RGBA picture. No pixel of the picture is covered or moved.

    `colours` runs from low to high; None leaves the colour bar out. A tick is (position from 0 to 1, value).
    """
    if colours is None and not scale_bar:
        return header, iter(bands)
    strip = _Strip(header.width, header.height)
    margin, span = strip.size, header.width - 2 * strip.size
    side_by_side = colours is not None and scale_bar and span >= 32 * strip.size
    if colours is not None:
        strip.colour_bar(margin, round(0.6 * span) if side_by_side else span, colours, ticks, unit)
    if scale_bar:
        if colours is not None and not side_by_side:
            strip.new_row()
        strip.scale_bar(header.width - margin, (0.3 if side_by_side else 0.5) * span, *_pixel_width(header))
    pixels = strip.pixels().astype(header.dtype) * header.dtype.type(np.iinfo(header.dtype).max // 255)

    def extended() -> Iterator[NDArray[Any]]:
        rows = 0
        for band in bands:
            yield band
            rows += len(band)
            if len(band) and rows % header.height == 0:
                yield pixels

    return replace(header, height=header.height + len(pixels)), extended()


class _Strip:
    """One or two rows, each a bar with text under it. Every measure follows from the text's size."""

    def __init__(self, width: int, picture_height: int) -> None:
        self.size = round(min(max(11, min(width / 55, picture_height / 12)), _MAX_TEXT_SIZE))
        self._font, self._ascii_only = _font(self.size)
        self._row_height = round(3.1 * self.size)
        self._top = round(0.8 * self.size)
        self._image = Image.new("RGBA", (width, self._top + 2 * self._row_height), _PAPER)
        self._draw = ImageDraw.Draw(self._image)
        self._line = max(1, round(self.size / 14))

    def new_row(self) -> None:
        self._top += self._row_height

    def pixels(self) -> NDArray[np.uint8]:
        return np.asarray(self._image)[: self._top + self._row_height]

    def colour_bar(
        self,
        left: int,
        width: int,
        colours: NDArray[np.uint8],
        ticks: Sequence[tuple[float, float]],
        unit: str,
    ) -> None:
        ticks = sorted(tick for tick in ticks if 0 <= tick[0] <= 1 and math.isfinite(tick[1]))
        shown = prefixed(max((abs(value) for _, value in ticks), default=0), unit)
        unit = self._printable(shown.unit)
        unit_width = math.ceil(self._font.getlength(unit)) + self.size // 2 if unit else 0
        if unit_width > width / 2:
            shown, unit, unit_width = Prefixed(""), "", 0
        width = max(2, width - unit_width)
        top, bottom, line = self._top, self._top + self.size, self._line
        ramp = colours[np.rint(np.linspace(0, len(colours) - 1, width)).astype(int), :3]
        self._draw.rectangle((left - line, top - line, left + width - 1 + line, bottom - 1 + line), _INK)
        self._image.paste(Image.fromarray(np.repeat(ramp[np.newaxis], self.size, axis=0)), (left, top))
        self._draw.text((left + width + self.size // 2, (top + bottom) / 2), unit, _INK, self._font, "lm")

        labelled = list(zip(ticks, _labels([shown.number(value) for _, value in ticks]), strict=True))
        taken: list[tuple[float, float]] = []
        for (position, _), label in labelled[:1] + labelled[1:][-1:] + labelled[1:-1]:  # the ends come first
            x = left + round(position * (width - 1))
            start, stop = self._place(label, x)
            if all(stop + self.size / 2 < other[0] or start - self.size / 2 > other[1] for other in taken):
                taken.append((start, stop))
                edge = x - line // 2
                self._draw.rectangle((edge, bottom, edge + line - 1, bottom + self.size // 3), _INK)
                self._caption(label, start)

    def scale_bar(self, right: int, longest: float, pixel_width: float, unit: str) -> None:
        length, per_unit, unit = round_length(max(1, longest) * pixel_width, unit)
        pixels = max(1, round(length * per_unit / pixel_width))
        top = self._top + round(0.5 * self.size)
        self._draw.rectangle((right - pixels, top, right - 1, self._top + self.size - 1), _INK)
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
            self._draw.text((round(start), self._top + round(1.4 * self.size)), label, _INK, self._font, "la")

    def _printable(self, text: str) -> str:
        text = " ".join(text.split())
        if not self._ascii_only:
            return text
        text = text.translate({ord("µ"): "u", ord("μ"): "u", ord("Å"): "Angstrom", ord("°"): "deg "})
        return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def _font(size: int) -> tuple[ImageFont.FreeTypeFont | ImageFont.ImageFont, bool]:
    """A font, and whether it can be trusted with ASCII only."""
    for name in _FONTS:
        try:
            return ImageFont.truetype(name, size), False
        except OSError:
            continue
    return ImageFont.load_default(size), True


def _labels(values: Sequence[float]) -> list[str]:
    """The values with the fewest digits that put each within 1% of the way to its nearest neighbour."""
    labels = []
    for value in values:
        gap = min((abs(value - other) for other in values if other != value), default=abs(value) / 100)
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        rounded = 0.0 if abs(value) <= gap * 1e-9 else next(x for x in shorter if abs(x - value) <= gap / 100)
        plain = rounded == 0 or 1e-4 <= abs(rounded) < 1e7
        scientific = np.format_float_scientific(rounded, trim="-", exp_digits=1).replace("+", "")
        positional = np.format_float_positional(rounded, trim="-")
        labels.append(positional if plain else min(positional, scientific, key=len))
    return labels


def _pixel_width(header: Descriptor) -> tuple[float, str]:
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
