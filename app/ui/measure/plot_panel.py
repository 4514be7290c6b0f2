"""The plot of a line's, a point's or the regions' values, with the numbers that place the mark."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSpinBox, QWidget

from floatscope.gl import TINTS

from ...measure.shapes import MAX_WIDTH, Pixel, Transect
from ..bridge.inquiry import Inquiry
from ..controls import digits, plain
from ..controls.basic import icon_button
from ..controls.layout import column, padded, row
from ..controls.throttle import Throttle
from ..document import Document
from .curves import Curves
from .legend import Legend
from .mark_field import MarkField
from .marks import Marks

if TYPE_CHECKING:
    from .plot import Plot

_TITLES = {"layers": "MEAN THROUGH THE LAYERS", "radius": "RADIAL PROFILE"}


class PlotPanel(QWidget):
    def __init__(
        self, document: Document, marks: Marks, inquiry: Inquiry[Curves], export: Callable[[], None]
    ) -> None:
        super().__init__()
        self._document, self._marks, self._inquiry = document, marks, inquiry
        self.plot: Plot | None = None
        self.title = plain.Label(role="heading")
        self.place = MarkField("ends of the line, or the point", marks, lambda: marks.plotted)
        self.line_width = QSpinBox(minimum=1, maximum=MAX_WIDTH, prefix="width ")
        self.line_width.setFixedWidth(78)
        self.line_width.setKeyboardTracking(False)
        self.line_width.setAccessibleName("width of the line")
        self.line_width.setToolTip("The pixels across the line whose mean is plotted")
        self.line_width.valueChanged.connect(self._set_width)
        self.export_button = icon_button("export", "Export as CSV", export)
        self.caption, self.error = plain.ElidedLabel(role="small"), plain.Paragraph("error")
        self.legend = Legend()
        remove = icon_button("close", "Remove", marks.remove_plotted)
        self._heading = row(
            self.title, self.place, self.line_width, self.export_button, remove, grow=self.place
        )
        below = row(self.caption, self.legend, spacing=12, grow=self.legend)
        self._column = column(self._heading, self.error, below, spacing=3)
        padded(self, self._column, 8, 4)
        self._redraw = Throttle(self._draw, 40, self)
        inquiry.changed.connect(self._redraw.defer)
        marks.changed.connect(self._show_mark)
        self._drawn: Curves | None = None
        self._drawn_in: tuple[str, ...] = ()  # the channels' colours
        self._move_cursor = Throttle(self._show_layer, 40, self)
        document.layer_changed.connect(self._move_cursor.request)
        document.recipe_changed.connect(self._follow_tints)
        self.place.refused.connect(self.error.say)

    def _show_mark(self) -> None:
        against, tool = self._marks.region_plot, self._marks.tool
        mark = None if against else self._marks.plotted
        is_point = isinstance(mark, Pixel) or (tool == "point" and not mark)
        self.title.setText(_TITLES[against] if against else "LAYERS AT" if is_point else "PROFILE")
        self.place.setVisible(not against)
        self._heading.setStretchFactor(self.title, bool(against))
        self.line_width.setVisible(isinstance(mark, Transect))
        if isinstance(mark, Transect):
            self.line_width.setValue(mark.width)
        if mark or against or tool in ("line", "point"):
            self._redraw.defer()

    def _cursor(self) -> tuple[int, int] | None:
        """Where the layer on view is among the samples, and how many layers lie between two of those."""
        curves, sizes = self._inquiry.answer, self._document.pictured.stack
        if curves is None or curves.axis is None or sizes[curves.axis :][:1] != (len(curves.along),):
            return None
        stride = math.prod(sizes[curves.axis + 1 :])
        return self._document.layer // stride % len(curves.along), stride

    def _show_layer(self) -> None:
        if self.plot:
            cursor = self._cursor()
            self.plot.show_layer(cursor[0] if cursor and self._drawn is self._inquiry.answer else None)

    def _go_to(self, sample: int) -> None:
        if sample >= 0 and self._drawn is self._inquiry.answer and (cursor := self._cursor()):
            self._document.set_layer(self._document.layer + (sample - cursor[0]) * cursor[1])

    def _follow_tints(self) -> None:
        if self._drawn and self._colours() != self._drawn_in:
            self._redraw.defer()

    def _colours(self) -> tuple[str, ...]:
        return tuple(tint.colour for tint in self._document.recipe.display.tints(len(TINTS))) or TINTS

    def _set_width(self, width: int) -> None:
        if isinstance(line := self._marks.plotted, Transect) and width != line.width:
            self._marks.place(replace(line, width=width))

    def _draw(self) -> None:
        from .plot import Plot

        if self.plot is None:
            self.plot = Plot()
            self.plot.pointed.connect(self._show_sample)
            self.plot.picked.connect(self._go_to)
            self._column.insertWidget(2, self.plot, 1)
        curves, current = self._inquiry.answer, self._inquiry.current
        self._drawn_in = self._colours()
        self.plot.show_curves(curves and curves.readable, self._drawn_in, current)
        self.legend.show_entries(self.plot.keys)
        self._drawn = curves
        self._show_layer()
        self.export_button.setEnabled(current and curves is not None)
        single = bool(self._marks.region_plot or isinstance(self._marks.plotted, Pixel))
        single = single and current and curves is None
        self.error.say(self._inquiry.failure or "This picture has only one layer." * single)
        self._show_sample(-1)

    def _show_sample(self, index: int) -> None:
        curves = self._inquiry.answer.readable if self._inquiry.answer else None
        text = curves.title if curves else ""
        if curves and self._inquiry.current and 0 <= index < len(curves.along):
            text += f" {curves.dates[index] if curves.dates else digits.significant(curves.along[index], 6)}"
            sides = zip(("source", "result"), (curves.source, curves.result), curves.units, strict=True)
            for name, values, unit in sides:
                if values is not None:
                    texts = (digits.significant(float(one), 7) for one in values[index])
                    names = [trace.name for trace in curves.traces[name]]
                    numbers = digits.named(texts, names if any(names) else ())
                    text += f"    {name} {numbers} {unit}".rstrip()
        self.caption.setText(text)
        # A sample's values name the curves too, and need the legend's room.
        self.caption.setMinimumHeight(self.legend.height() * bool(self.legend.count()))
        self.legend.setVisible(bool(curves and self.legend.count() and text == curves.title))
