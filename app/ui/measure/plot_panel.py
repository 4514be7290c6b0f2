"""The plot of a line's or a point's values, with the numbers that place the mark."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSpinBox, QWidget

from floatscope.gl import TINTS

from ...measure.shapes import MAX_WIDTH, Pixel, Transect
from ..bridge.inquiry import Inquiry
from ..controls import digits, plain, theme
from ..controls.basic import icon_button
from ..controls.layout import column, padded, row
from ..controls.throttle import Throttle
from ..document import Document
from .curves import Curves
from .mark_field import MarkField
from .marks import Marks

if TYPE_CHECKING:
    from .plot import Plot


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
        self._keys = (plain.Label("— result", "tag"), plain.Label("— source", "small"))
        self.channel_keys = [plain.ElidedLabel(role="small") for _ in range(4)]  # a vector's components
        remove = icon_button("close", "Remove", marks.remove_plotted)
        heading = row(self.title, self.place, self.line_width, self.export_button, remove, grow=self.place)
        self._column = column(
            heading,
            self.error,
            row(self.caption, *self.channel_keys, *self._keys, grow=self.caption),
            spacing=4,
        )
        padded(self, self._column, 8, 6)
        self._redraw = Throttle(self._draw, 40, self)
        inquiry.changed.connect(self._redraw.defer)
        marks.changed.connect(self._show_mark)
        self.place.refused.connect(self.error.say)

    def _show_mark(self) -> None:
        mark, tool = self._marks.plotted, self._marks.tool
        self.title.setText(
            "LAYERS AT" if isinstance(mark, Pixel) or (tool == "point" and not mark) else "PROFILE"
        )
        self.line_width.setVisible(isinstance(mark, Transect))
        if isinstance(mark, Transect):
            self.line_width.setValue(mark.width)
        if mark or tool in ("line", "point"):
            self._redraw.defer()

    def _set_width(self, width: int) -> None:
        if isinstance(line := self._marks.plotted, Transect) and width != line.width:
            self._marks.place(replace(line, width=width))

    def _draw(self) -> None:
        from .plot import Plot

        if self.plot is None:
            self.plot = Plot()
            self.plot.pointed.connect(self._show_sample)
            self._column.insertWidget(2, self.plot, 1)
        curves, current = self._inquiry.answer, self._inquiry.current
        tints = self._document.recipe.display.tints(len(TINTS))
        colours = tuple(tint.colour for tint in tints) or TINTS
        self.plot.show_curves(curves and curves.readable, colours, current)
        names = curves.names if curves else ()
        for index, label in enumerate(self.channel_keys):
            label.setVisible(index < min(len(names), len(colours)))
            if not label.isHidden():
                label.setText(f"— {names[index]}")
                label.setStyleSheet(f"color: {theme.legible(QColor(colours[index])).name()}")
        self.export_button.setEnabled(current and curves is not None)
        single = isinstance(self._marks.plotted, Pixel) and current and curves is None
        self.error.say(self._inquiry.failure or "This picture has only one layer." * single)
        for key in self._keys:
            key.setVisible(
                bool(
                    curves and curves.processed and curves.source is not None and curves.result.shape[1] == 1
                )
            )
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
                    numbers = digits.named(texts, curves.names if name == "result" else ())
                    text += f"    {name} {numbers} {unit}".rstrip()
        self.caption.setText(text)
