"""A figure for a paper: the engine's picture, with a title, axes and bars that matplotlib draws as text."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import figure as mpl_figure
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import AxesImage
from PIL import Image

from floatscope.gl import Array, ColourBar, Progress, UsageError

from ..data.notes import noting_warnings
from ..formats import documents, png
from ..recipe import dumps
from ..run.processor import between
from . import figure_keys
from .exported import Exported, whole
from .figure_axes import MapAxes, pixel_proportions
from .figure_keys import TEXT_SIZE, Bars
from .options import DPI, FIGURE_WIDTH
from .overlay import layer_caption

_MARGIN, _GAP = 0.04, 0.1  # inches
_HALF_TEXT = TEXT_SIZE / 144
_TALLEST = 1.25  # a picture's height over the figure's width
_NARROWEST = 0.25  # inches, of a picture's shorter side
_OWN_PIXELS = 2**23  # up to which a PDF or an SVG holds every pixel, whatever the dpi
_UNDER_HOLES = "#b4b4b4"
_FAMILIES = (
    *("DejaVu Sans", "Noto Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic"),
    *("Malgun Gothic", "Hiragino Sans", "Segoe UI Symbol"),
)
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "floatscope",
    "pdf.fonttype": 42,
    "image.composite_image": False,
    "font.size": TEXT_SIZE,
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), TEXT_SIZE - 1),
    **dict.fromkeys(("axes.linewidth",), 1.0),  # half of it lies under the picture
    **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.5),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
}
_SETTINGS = threading.Lock()  # matplotlib's belong to the process


class _Room(NamedTuple):
    """Around the picture, in inches."""

    left: float = 0.5
    bottom: float = 0.3
    right: float = 0.1
    top: float = 0.1


class Figure:
    """Of one layer. It finds the range at once, and draws the picture when it knows its size on the page."""

    def __init__(self, exported: Exported, progress: Progress) -> None:
        self._exported, self._layer, options = exported, exported.one_layer(), exported.options
        self._width, self.dpi = (options.figure_width or FIGURE_WIDTH) / 25.4, options.dpi or DPI
        self._header = exported.root.descriptor.cropped(exported.region)
        layers = exported.ranged_layers(range(self._layer, self._layer + 1))
        self._graded = exported.graded(layers, between(progress, 0, 0.6))
        self._progress = between(progress, 0.6, 0.3)
        self.inches = (self._width, 0.0)  # of the page, once it is laid out

    def encoded(self, suffix: str) -> bytes:
        kind, recipe, content = suffix.lower()[1:], dumps(self._exported.recipe), io.BytesIO()
        title, keyword = self._exported.options.title or None, documents.keyword(recipe)
        by_kind: dict[str, dict[str, Any]] = {
            "png": {png.RECIPE_KEY: recipe, "Software": "Floatscope"},
            "pdf": {"Creator": "Floatscope", "Keywords": keyword, "CreationDate": None},
            "svg": {"Creator": "Floatscope", "Keywords": [keyword], "Date": None},
        }
        self._save(content, kind, by_kind[kind] | ({"Title": figure_keys.one_line(title)} if title else {}))
        return content.getvalue()

    def pixels(self, most: int) -> Array:
        """The page as RGBA, at a resolution that makes it at most this wide."""
        self.dpi, content = min(self.dpi, most / self._width), io.BytesIO()
        self._save(content, "png", {})
        with Image.open(content) as image:
            return np.asarray(image.convert("RGBA"))

    def _save(self, content: io.BytesIO, kind: str, metadata: dict[str, Any]) -> None:
        with self._styled():
            page, axes, size = self._laid_out(snapped=kind == "png")
        rgba = self._picture(size if kind == "png" else self._embedded_size(size))
        # Either looks the same. With these the file holds the rows in the order that the plain export has.
        origin: Any = "lower" if kind == "pdf" else "upper"
        rgba = rgba[::-1] if origin == "lower" else rgba
        with self._styled():
            # Above the frame and the ticks, so that no pixel of it is covered.
            image = AxesImage(axes, interpolation="none", extent=(0, 1, 0, 1), origin=origin, zorder=3)
            image.set(data=rgba, transform=axes.transAxes, clip_on=False, gid="picture")
            axes.add_image(image)
            page.savefig(content, format=kind, dpi=self.dpi, metadata=metadata)

    @contextmanager
    def _styled(self) -> Iterator[None]:
        """The user's own matplotlibrc could send the text through TeX."""
        known = {font.name for font in font_manager.fontManager.ttflist}
        usual = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
        style: Any = usual | _STYLE | {"font.family": [name for name in _FAMILIES if name in known]}
        heard: list[str] = []
        with _SETTINGS, noting_warnings(heard), matplotlib.rc_context(style):
            yield
        if any("missing from font" in text for text in heard):
            self._exported.note("No installed font has all the letters of its text.")

    def _embedded_size(self, on_page: tuple[int, int]) -> tuple[int, int]:
        own, options = self._exported.own_size, self._exported.options
        if any(options.size):
            return options.size.of(*own)
        few = math.prod(own) <= max(_OWN_PIXELS, math.prod(on_page))
        return own if few and not self._exported.recipe.surface else on_page

    def _picture(self, size: tuple[int, int]) -> Array:
        exported = self._exported
        drawing = exported.drawing(*self._graded, self._layer, exported.region, size)
        return whole(exported.processor.each(drawing.bands, len(drawing.bands), self._progress))

    def _laid_out(self, *, snapped: bool) -> tuple[mpl_figure.Figure, Axes, tuple[int, int]]:
        """The page, the picture's axes, and their size in dots. `snapped` puts each edge between dots."""
        exported, options = self._exported, self._exported.options
        page = mpl_figure.Figure((self._width, self._width), self.dpi)
        renderer = FigureCanvasAgg(page).get_renderer()  # type: ignore[no-untyped-call]
        frame = None if exported.recipe.surface else MapAxes(page, self._header)
        axes = frame.axes if frame else page.add_axes((0, 0, 1, 1), xticks=[], yticks=[], frame_on=False)
        columns, rows = exported.own_size if frame else options.size.of(*exported.own_size)
        proportions = columns / rows * (pixel_proportions(self._header) if frame else 1)
        title = figure_keys.title(page, options.title or "", self._width - 2 * _MARGIN)
        bars = Bars(page, self._bars(), exported.quantity(self._layer))
        compass = figure_keys.Compass(page, frame.compass() if frame else {})

        def dots(inches: float) -> float:
            return round(inches * self.dpi) / self.dpi if snapped else inches

        room, beside = _Room(), max(bars.beside(), compass.width)
        for _ in range(3):  # the ticks depend on the picture's size, and the room for their labels on them
            across = dots(self._width) - 2 * _MARGIN - room.left - room.right - (beside + _GAP) * bool(beside)
            if across < _NARROWEST:
                raise UsageError("The figure is too narrow for its labels. Give a larger --figure-width.")
            width = max(min(across, _TALLEST * self._width * proportions), _NARROWEST)
            height = max(min(across / proportions, _TALLEST * self._width), _NARROWEST)
            left = dots(_MARGIN + room.left + (across - width) / 2)
            bottom = dots(_MARGIN + bars.below + room.bottom)
            width, height = dots(width), dots(height)
            above = max(room.top, compass.height + bars.least_height - height)
            self.inches = dots(self._width), dots(bottom + height + above + title.height + _MARGIN)
            page.set_size_inches(self.inches[0] + 1e-9, self.inches[1] + 1e-9)  # or it may round a dot away
            figure_keys.place(axes, left, bottom, width, height)
            if frame:
                frame.fit_ticks(width, height)
            box = axes.get_tightbbox(renderer)
            assert box
            x0, y0, x1, y1 = (edge / self.dpi for edge in box.extents)
            top, right = bottom + height + above - room.top, left + width + room.right + _GAP
            room = _Room(left - x0, bottom - y0, x1 - left - width, y1 - bottom - height)
        if exported.recipe.display.range.mode == "symmetric":  # white is zero there, so holes must not be
            axes.set_facecolor(_UNDER_HOLES)
        self._mark(axes, width, flat=bool(frame))
        title.place(left + width / 2, self.inches[1] - _MARGIN)
        compass.place(right, top)
        # The labels at an upright bar's ends stand out by half their height.
        ends = (
            max(bottom, _MARGIN + _HALF_TEXT),
            min(top - compass.height, self.inches[1] - _MARGIN - _HALF_TEXT),
        )
        bars.place(right, *ends, _MARGIN, self._width - 2 * _MARGIN)
        return page, axes, (max(1, round(width * self.dpi)), max(1, round(height * self.dpi)))

    def _mark(self, axes: Axes, width: float, *, flat: bool) -> None:
        options = self._exported.options
        if options.stamp and (caption := layer_caption(self._header, self._layer)):
            figure_keys.stamp(axes, caption, width)
        if options.scale_bar and flat:
            figure_keys.scale_bar(axes, self._header)
        elif options.scale_bar:
            self._exported.note("A surface has no one scale, so it gets no scale bar.")

    def _bars(self) -> tuple[ColourBar, ...]:
        """Red, green and blue share a range, and each gets a bar."""
        grade, header = self._graded[1], self._header
        if grade.limits.as_painted or grade.limits.each or not grade.bars:
            return grade.bars
        (bar,), shown = grade.bars, grade.palette.channels
        if len(shown) == 1:
            return (replace(bar, title=header.roles[shown[0]].name),)
        primaries = np.eye(3, dtype=np.float32)
        return tuple(
            replace(bar, title=header.roles[c].name, colours=bar.colours * primaries[c]) for c in shown
        )
