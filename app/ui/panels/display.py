"""How the result becomes a picture: histogram, range, stretch and colours."""

import math
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from floatscope.gl import (
    REDUCTIONS,
    STRETCHES,
    Analysis,
    Display,
    FloatscopeError,
    Parameter,
    Range,
    UsageError,
)

from ...exports import pictures
from ..controls import digits, plain
from ..controls.basic import Choice, Field, Swatch, icon_button, switch
from ..controls.layout import Form, column, padded, row
from ..controls.parameter import NumberControl
from ..controls.throttle import Throttle
from ..document import Document
from .colormap import ColormapChoice
from .composite import CompositeRows
from .figures import FiguresTable, level
from .ranges import in_mode, modes_with

if TYPE_CHECKING:
    from .histogram import Histogram

STRETCH_NAMES = [("sRGB" if word == "srgb" else word.capitalize(), word) for word in STRETCHES]
_EXPOSURE = Parameter(
    "exposure", "float", 0.0, -60, 60, (-10, 10), tooltip="In stops: each doubles the light"
)
_GAMMA = Parameter(
    "gamma", "float", Display.gamma, 0.05, 20, (0.2, 5), log=True, tooltip="The stretch raises to 1 / gamma"
)


class DisplayPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.analysis: Analysis | None = None
        self.histogram: Histogram | None = None
        self._shown: object = None
        self._analysed = Throttle(self._draw_analysis, 200, self)

        self._plot_area = QWidget()
        self._plot_area.setLayout(column())
        self._plot_area.setFixedHeight(116)
        self.preview_mark = plain.Label("preview", "notice")
        self.preview_mark.setToolTip("These figures are estimates until the exact result is ready.")
        self.preview_mark.setParent(self._plot_area)
        self.preview_mark.setGeometry(4, 14, 50, 16)
        self.preview_mark.hide()
        self.figures = FiguresTable()
        self.error = plain.Paragraph("error")
        self._form = Form(74)
        self._build_range()
        self._build_colours()
        padded(
            self,
            column(self._plot_area, self.figures, self.painted, self._form, self.error, spacing=8),
            10,
            2,
        )
        document.recipe_changed.connect(self._follow_recipe)
        document.described.connect(self._refresh)
        document.released.connect(self._analysed.request)
        self._refresh()

    def show_analysis(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._analysed.request()

    def set_range(self, range: Range) -> None:
        if not self._document.shows_paint:
            self._document.edit_range(range)
        self._restore_fields()

    def load_histogram(self) -> None:
        """Call it once the first picture is up, which pyqtgraph's import would delay."""
        from .histogram import Histogram

        if self.histogram is None:
            self.histogram = Histogram()
            self.histogram.held.connect(self._document.set_dragging)
            self.histogram.limits_dragged.connect(self._fix_range)
            layout = self._plot_area.layout()
            assert layout
            layout.addWidget(self.histogram)
            self.histogram.show()
            layout.activate()
            self.preview_mark.raise_()
            self._refresh()
            self._analysed.request()
        self._analysed.flush()

    def set_range_mode(self, mode: str) -> None:
        if mode != self._document.range.mode:
            self.set_range(in_mode(mode, self.limits()))

    def lock_range(self, locked: bool) -> None:
        self._document.lock_range(self.limits() if locked else None)

    def _build_range(self) -> None:
        self.range_mode = Choice("range")
        self.range_mode.setToolTip("Which values the two ends of the colormap stand for")
        self.range_mode.edited.connect(self.set_range_mode)
        self.lock = icon_button(
            "lock", "Lock the range to these numbers, for other files too", self.lock_range, True
        )
        self.low, self.high = Field("low end of the range"), Field("high end of the range")
        for field in (self.low, self.high):
            field.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.low.edited.connect(lambda text: self._type_end(0, text))
        self.high.edited.connect(lambda text: self._type_end(1, text))
        self.stretch = Choice("stretch", STRETCH_NAMES)
        self.stretch.edited.connect(lambda word: self._edit(stretch=word))
        self.gamma = NumberControl(_GAMMA)
        self.gamma.caption.setText("Gamma")
        self.gamma.held.connect(self._document.set_dragging)
        self.gamma.edited.connect(self._set_gamma)
        self.gamma.reset.connect(lambda: self._set_gamma(_GAMMA.default))
        self.exposure = NumberControl(_EXPOSURE)
        self.exposure.caption.setText("Exposure")
        self.exposure.held.connect(self._document.set_dragging)
        self.exposure.edited.connect(self._set_exposure)
        self.exposure.reset.connect(lambda: self._set_exposure(0))
        self.painted = plain.Paragraph("muted")
        self.per_layer = switch("Range from each layer", "Off, one range serves the whole stack.")
        self.per_layer.clicked.connect(lambda: self._edit(per_layer=self.per_layer.isChecked()))
        self._range_rows = (
            row(self.range_mode, self.lock, spacing=4),
            row(self.low, plain.Label("to", "muted"), self.high),
        )
        self._form.add("Range", self._range_rows[0])
        self._form.addRow(self._range_rows[1])
        self._form.addRow(self.per_layer)
        self._form.add("Stretch", self.stretch)
        self._form.addRow(self.gamma)
        self._form.addRow(self.exposure)

    def _build_colours(self) -> None:
        self.channel = Choice("channel")
        self.channel.edited.connect(lambda channel: self._edit(channel=channel))
        self.colormap = ColormapChoice()
        self.colormap.edited.connect(lambda name: self._edit(colormap=name))
        self.reverse = icon_button("reverse", "Reverse the colormap", lambda on: self._edit(reverse=on), True)
        self.reduction = Choice("reduction", ((word.capitalize(), word) for word in REDUCTIONS))
        self.reduction.setToolTip(
            "How pixels merge on screen. Max keeps thin bright lines, and min dark ones."
        )
        self.reduction.edited.connect(lambda word: self._edit(reduction=word))
        self.nodata = Swatch("No-data colour")
        self.nodata.edited.connect(lambda colour: self._edit(nodata=colour))
        self.composite = switch("Composite of the channels", "Each channel in its own colour and range.")
        self.composite.clicked.connect(lambda: self._document.edit_composite(self.composite.isChecked()))
        self.tints = CompositeRows(self._document)
        self._colormap_row = row(self.colormap, self.reverse, spacing=4)
        self._form.addRow(self.composite)
        self._form.addRow(self.tints)
        self._form.add("Channel", self.channel)
        self._form.add("Colormap", self._colormap_row)
        self.alpha = switch("Transparency", "Alpha shows a checkerboard, and goes into exported pictures.")
        self.alpha.clicked.connect(lambda: self._edit(alpha=self.alpha.isChecked()))
        self._form.addRow(self.alpha)
        self._form.add("Zoomed out", self.reduction)
        self._form.addRow(row(plain.Label("No-data colour", "muted"), None, self.nodata))

    def _follow_recipe(self) -> None:
        if self._state() != self._shown or self.error.text():
            self._refresh()

    def _state(self) -> tuple[object, bool, bool]:
        """The last says whether a stage calls `colormap`, so that even a colour result depends on it."""
        recipe = self._document.recipe
        return recipe.display, self._document.range_locked, any(step.follows_display for step in recipe.steps)

    def _refresh(self) -> None:
        _, _, taken = self._shown = self._state()
        display, channels = self._document.recipe.display, self._document.pictured.channels
        mapped = channels == 1 or display.channel is not None or taken
        self.error.say("")
        composite = self._document.is_composite
        self.range_mode.offer(modes_with(self._document.range.mode))
        self.range_mode.show_value(self._document.range.mode)
        self.lock.setEnabled(not composite)
        self.composite.setChecked(composite)
        self.tints.show_channels(self._document.channel_names if composite else ())
        self.lock.setChecked(self._document.range_locked)
        self.per_layer.setChecked(display.per_layer)
        self.per_layer.setEnabled(composite or display.range.mode != "fixed")
        self.stretch.show_value(display.stretch)
        self.gamma.show_value(display.gamma)
        self.gamma.show_default(display.gamma == _GAMMA.default)
        self.channel.offer(self._document.channel_choices())
        self.channel.show_value(display.channel)
        self.colormap.show_value(display.colormap)
        self.colormap.setEnabled(mapped)
        self.reverse.setChecked(display.reverse)
        self.reverse.setEnabled(mapped)
        self.reduction.show_value(display.reduction)
        self.nodata.show_value(display.nodata)
        stops = (
            -math.log2(ends.high) if (ends := self._document.range).mode == "fixed" and ends.high > 0 else 0
        )
        self.exposure.show_value(digits.snapped(stops, 1e-3))
        self.exposure.show_default(not stops)
        self.alpha.setChecked(display.alpha)
        ranged = not self._document.shows_paint
        self.painted.say("" if ranged else "The ranges and colours are those of the paint stages.")
        for rows in (*self._range_rows, self.stretch):
            self._form.setRowVisible(rows, ranged)
        self._form.setRowVisible(self.per_layer, ranged and self._document.pictured.layers > 1)
        self._form.setRowVisible(self.gamma, ranged and display.stretch == "gamma")
        self._form.setRowVisible(self.exposure, ranged and display.stretch == "srgb")
        self._form.setRowVisible(self.alpha, self._document.channel_names[3:] == ("Alpha",) and not composite)
        self._form.setRowVisible(self.channel, channels > 1 and not composite)
        self._form.setRowVisible(self.composite, bool(self._document.channel_names))
        self._form.setRowVisible(self.tints, composite)
        self._form.setRowVisible(self._colormap_row, taken or (ranged and not composite))
        if self.histogram:
            self.histogram.setEnabled(ranged)
            self.histogram.show_colours(pictures.ramp(display, channels))
        self._show_ends()

    def _draw_analysis(self) -> None:
        if self.analysis:
            self.preview_mark.setVisible(not self.analysis.exact)
            self.figures.show_analysis(self.analysis)
            self._show_ends()
            if self.histogram:
                self.histogram.show_analysis(self.analysis)

    def _show_ends(self) -> None:
        ends = self._document.range
        if ends.mode in ("percentile", "fixed"):
            sign = "%" if ends.mode == "percentile" else ""
            texts = [digits.shortest(float(end)) + sign for end in (ends.low, ends.high)]
        else:
            texts = [level(end, self.analysis) for end in self.analysis.limits] if self.analysis else ["", ""]
        for field, text in zip((self.low, self.high), texts, strict=True):
            field.show_value(text)

    def limits(self) -> tuple[float, float]:
        """The values now at the colormap's ends."""
        ends = self._document.range
        if ends.mode == "fixed":
            return ends.low, ends.high
        return self.analysis.limits if self.analysis and math.isfinite(sum(self.analysis.limits)) else (0, 1)

    def _type_end(self, which: int, text: str) -> None:
        now = self._document.range
        percent = now.mode == "percentile" or text.endswith("%")
        percentiles = now if now.mode == "percentile" else Range()
        ends = [percentiles.low, percentiles.high] if percent else list(self.limits())
        try:
            ends[which] = digits.number(text.removesuffix("%"), "An end of the range")
            self.set_range(Range("percentile" if percent else "fixed", *ends))
        except FloatscopeError as error:
            self._refuse(error)

    def _fix_range(self, low: float, high: float) -> None:
        self.set_range(Range("fixed", low, high))

    def _set_gamma(self, value: Any) -> None:
        try:
            self._edit(gamma=_GAMMA.check(value))
        except UsageError as error:
            self._refuse(error)

    def _set_exposure(self, value: Any) -> None:
        try:
            white = 2 ** -float(str(_EXPOSURE.check(value)))
            self._fix_range(0, digits.snapped(white, white / 1e5))
        except UsageError as error:
            self._refuse(error)

    def _edit(self, **changes: Any) -> None:
        self._document.edit_display(**changes)
        self._restore_fields()

    def _restore_fields(self) -> None:
        """Even where nothing has changed, a field must show the value and not the typing."""
        if not self._document.dragging:
            self._refresh()

    def _refuse(self, error: FloatscopeError) -> None:
        self._refresh()
        self.error.say(str(error))
