"""What a figure has besides its picture and its axes. Places and sizes are in inches, from the lower left."""

import bisect
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.offsetbox import AnchoredOffsetbox, AnchoredText, AuxTransformBox, TextArea, VPacker
from matplotlib.patches import FancyArrow, Rectangle
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import blended_transform_factory

from floatscope.gl import ColourBar, Descriptor

from ..formats.captions import printable
from . import legend, ticks
from .lettering import wrapped

TEXT_SIZE, _TITLE_SIZE = 8, 10  # points
_THICKNESS, _ROW, _ROW_GAP = 0.11, 0.48, 0.3  # of a bar; of a row of bars with their text; between two in one
_ARROW = 0.2
_PLATE = {"facecolor": (0, 0, 0, 0.6), "edgecolor": "none"}


def place(axes: Axes, left: float, bottom: float, width: float, height: float) -> None:
    page = axes.get_figure(root=True)
    assert page
    across, down = page.get_size_inches()
    axes.set_position((left / across, bottom / down, width / across, height / down))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


class Title(NamedTuple):
    text: Text
    width: float
    height: float
    room: float

    def place(self, middle: float, top: float) -> None:
        """Over the picture's middle, as far as the page allows."""
        page = self.text.get_figure(root=True)
        assert page
        spare = (self.room - self.width) / 2
        centre = page.get_figwidth() / 2
        self.text.set_position((min(max(middle, centre - spare), centre + spare), top))


def title(page: Figure, text: str, room: float) -> Title:
    """matplotlib's own wrapping would parse it as maths."""
    lines = _wrapped(text, _TITLE_SIZE, room)
    drawn = page.text(
        0, 0, "\n".join(lines), size=_TITLE_SIZE, ha="center", va="top", transform=page.dpi_scale_trans
    )
    width = max((text_length(line, _TITLE_SIZE) for line in lines), default=0)
    return Title(drawn, width, (1.25 * len(lines) + 0.4) * _TITLE_SIZE / 72 * bool(lines), room)


class Bars:
    """One stands beside the picture. Several lie below it, two in a row."""

    def __init__(self, page: Figure, bars: Sequence[ColourBar], untitled: str) -> None:
        self._page, self._bars = page, [replace(bar, title=bar.title or untitled) for bar in bars]
        self._upright = len(bars) == 1
        self._columns = 2 if page.get_figwidth() > 3 else 1
        self.below = (
            0.0 if self._upright else (_ROW * math.ceil(len(bars) / self._columns) + 0.05) * bool(bars)
        )
        self.least_height = 0.8 * self._upright

    def beside(self) -> float:
        """The width that it takes there."""
        if not self._upright:
            return 0.0
        labels = max(map(text_length, _ticks(self._bars[0], 8)[1]), default=0)
        return _THICKNESS + labels + 0.28

    def place(self, right: float, bottom: float, top: float, margin: float, across: float) -> None:
        """Beside the picture it runs from `bottom` to `top`, and below it the rows go `across`."""
        if self._upright:
            self._draw(self._bars[0], right, bottom, top - bottom)
            return
        length = across / self._columns - _ROW_GAP
        for index, bar in enumerate(self._bars):
            row, column = divmod(index, self._columns)
            alone = index == len(self._bars) - 1 and not column
            left = (across - length) / 2 if alone else column * (length + _ROW_GAP) + _ROW_GAP / 2
            self._draw(bar, margin + left, margin + self.below - 0.1 - row * _ROW - _THICKNESS, length)

    def _draw(self, bar: ColourBar, left: float, bottom: float, length: float) -> None:
        axes, upright = self._page.add_axes((0, 0, 1, 1), xticks=[], yticks=[]), self._upright
        place(axes, left, bottom, *((_THICKNESS, length) if upright else (length, _THICKNESS)))
        ramp = np.round(bar.colours[:, :3] * 255).astype(np.uint8)
        ramp = ramp[:, np.newaxis] if upright else ramp[np.newaxis]
        axes.imshow(ramp, origin="lower", extent=(0, 1, 0, 1), aspect="auto", interpolation="none")
        axes.spines[:].set_linewidth(0.5)
        places, labels = _ticks(bar, 8)
        halves = (TEXT_SIZE / 144 if upright else text_length(label) / 2 for label in labels)
        spans = [(at * length - half, at * length + half) for at, half in zip(places, halves, strict=True)]
        kept = ticks.with_room(spans, 0.08)
        axis: Any = axes.yaxis if upright else axes.xaxis
        axis.set_ticks([places[index] for index in kept], [labels[index] for index in kept])
        axis.set_label_text(one_line(legend.caption(bar)))
        axis.labelpad = 4 if upright else 2
        if upright:
            axis.tick_right()
            axis.set_label_position("right")


class Compass:
    """An arrow for each direction, beside the picture, so that it covers none of it."""

    def __init__(self, page: Figure, ways: Mapping[str, tuple[float, float]]) -> None:
        self._page, self._ways = page, {name: np.array(way) for name, way in ways.items()}
        corners = [np.zeros(2)] + [
            self._label_at(name) + side * np.array([text_length(name), TEXT_SIZE / 72]) / 2
            for name in ways
            for side in (-1, 1)
        ]
        self._low, self._high = np.min(corners, axis=0), np.max(corners, axis=0)
        self.width = float(self._high[0] - self._low[0])
        self.height = float(self._high[1] - self._low[1]) + 0.14 * bool(ways)

    def place(self, left: float, top: float) -> None:
        foot, inches = np.array([left - self._low[0], top - self._high[1]]), self._page.dpi_scale_trans
        for name, way in self._ways.items():
            arrow = FancyArrow(*foot, *(way * _ARROW), width=0.01, head_width=0.06, head_length=0.08)
            arrow.set(color="black", linewidth=0, transform=inches, gid=f"arrow {name}")
            self._page.add_artist(arrow)
            x, y = foot + self._label_at(name)
            self._page.text(x, y, name, ha="center", va="center", transform=inches)

    def _label_at(self, name: str) -> Any:
        way = self._ways[name]
        return way * (_ARROW + 0.11) + way * (text_length(name) / 2, TEXT_SIZE / 144)


def stamp(axes: Axes, text: str, room: float) -> None:
    lines = wrapped(text, lambda line: text_length(line) < room - 0.15, ", ")
    box = AnchoredText("\n".join(lines), "upper left", pad=0.25, borderpad=0.4, prop={"color": "white"})
    box.patch.set(**_PLATE)
    axes.add_artist(box)


def scale_bar(axes: Axes, header: Descriptor) -> None:
    pixel, unit = legend.pixel_width_of(header)
    if not 0 < pixel < math.inf:
        return
    length, per_unit, unit = legend.round_length(header.width * pixel / 4, unit)
    page = axes.get_figure(root=True)
    assert page
    bar = AuxTransformBox(blended_transform_factory(axes.transAxes, page.dpi_scale_trans))
    share = length * per_unit / pixel / header.width
    bar.add_artist(Rectangle((0, 0), share, 0.03, color="white", linewidth=0, gid="scale bar"))
    label = TextArea(one_line(f"{length:g} {unit}"), textprops={"color": "white"})
    both = VPacker(children=[label, bar], align="center", pad=0, sep=1.5)
    box = AnchoredOffsetbox("lower right", pad=0.35, borderpad=0.4, child=both)
    box.patch.set(**_PLATE)
    axes.add_artist(box)


def _ticks(bar: ColourBar, most: int) -> tuple[list[float], list[str]]:
    marks, unit = ticks.along(bar.values, most), legend.unit_of(bar)
    labels = legend.labels([unit.number(value) for _, value in marks])
    return [at for at, _ in marks], [re.sub("^-", "−", label) for label in labels]


def text_length(text: str, size: float = TEXT_SIZE) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0] / 72


def _wrapped(text: str, size: float, room: float) -> list[str]:
    """A word that is too long for a line is broken as well."""

    def fits(line: str) -> bool:
        return text_length(printable(line), size) <= room

    lines = []
    for line in wrapped(text, fits):
        while not fits(line):
            cut = max(1, bisect.bisect(range(1, len(line)), False, key=lambda end: not fits(line[:end])))
            lines.append(line[:cut])
            line = line[cut:]
        lines.append(line)
    return lines
