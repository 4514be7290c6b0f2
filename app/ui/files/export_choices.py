"""The rows of the export dialog that depend on what is exported."""

from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QSpinBox

from ...exports.options import BELOW, DPI, DTYPES, FIGURE_WIDTH, INSIDE, OWN_TYPE, ExportOptions, Kind
from ..controls.basic import Choice, switch
from ..controls.layout import Form, row


class ExportChoices(QObject):
    changed = Signal()

    def __init__(self, form: Form, options: ExportOptions, parent: QObject) -> None:
        super().__init__(parent)
        self._form = form
        self.size = QLineEdit(str(options.size))
        self.size.setAccessibleName("output size")
        self.size.setToolTip("A width, WIDTHxHEIGHT, or xHEIGHT, in pixels")
        self.title = QLineEdit(options.title or "", placeholderText="None")
        self.title.setAccessibleName("title")
        self.deep, self.colour_bar, self.stamp = switch("16-bit"), switch("Colour bar"), switch("Stamp")
        self.stamp.setToolTip("Write the date, depth or value on the picture")
        self.scale_bar, self.inside = switch("Scale bar"), switch("Inside the picture")
        for box, checked in (
            (self.deep, options.bits == 16),
            (self.colour_bar, options.colour_bar),
            (self.stamp, options.stamp),
            (self.scale_bar, options.scale_bar),
            (self.inside, options.scale_bar == INSIDE),
        ):
            box.setChecked(bool(checked))
            box.toggled.connect(self.changed)
        self.width = QDoubleSpinBox(minimum=30, maximum=2000, decimals=1, suffix=" mm wide")
        self.width.setValue(options.figure_width or FIGURE_WIDTH)
        self.dpi = QSpinBox(minimum=30, maximum=2400, singleStep=50, suffix=" dpi")
        self.dpi.setValue(round(options.dpi or DPI))
        self.width.setAccessibleName("figure width")
        self.dpi.setAccessibleName("dpi")
        others = ((name, name) for name in DTYPES if name != OWN_TYPE)
        self.dtype = Choice("type", (("Floats, as computed", OWN_TYPE), *others))
        self.dtype.show_value(options.dtype or OWN_TYPE)
        self._page = row(self.width, self.dpi, None)
        self._marks = row(self.colour_bar, self.stamp, self.deep, None, spacing=16)
        self._scale = row(self.scale_bar, self.inside, None, spacing=16)
        form.add("Type", self.dtype)
        form.add("Size", self.size)
        form.add("Page", self._page)
        form.add("Title", self.title)
        form.add("Picture", self._marks)
        form.add("", self._scale)
        for signal in (self.size.textEdited, self.title.textEdited, self.dtype.edited):
            signal.connect(self.changed)
        self.width.valueChanged.connect(self.changed)
        self.dpi.valueChanged.connect(self.changed)

    def show_for(self, kind: Kind, *, deep: bool, changes: bool) -> None:
        """`deep` says that the format has 16 bits, and `changes` that there is something to stamp."""
        show, drawn = self._form.setRowVisible, kind != "data"
        show(self.dtype, not drawn)
        show(self.size, drawn and kind != "figure")
        show(self._page, kind == "figure")
        show(self.title, kind in ("figure", "movie", "sheet"))
        show(self._marks, drawn and (changes or kind != "figure"))
        show(self._scale, drawn)
        self.size.setPlaceholderText(
            "Of one cell" if kind == "sheet" else "Its own; or 1600, 1920x1080, x1080"
        )
        self.colour_bar.setVisible(drawn and kind != "figure")
        self.stamp.setVisible(drawn and changes)
        self.deep.setVisible(kind in ("picture", "frames"))
        self.deep.setEnabled(deep)
        self.inside.setVisible(kind in ("picture", "frames", "movie"))
        self.inside.setEnabled(self.scale_bar.isChecked())

    def keywords(self) -> dict[str, Any]:
        """For `ExportOptions.of`. What is out of sight is switched off, whatever the recipe says."""

        def on(box: Any) -> bool:
            return bool(not box.isHidden() and box.isEnabled() and box.isChecked())

        def text(field: QLineEdit) -> str:
            return "" if field.isHidden() else field.text().strip()

        paged, drawn = self._form.isRowVisible(self._page), self._form.isRowVisible(self._scale)
        return {
            "bits": 16 if drawn and on(self.deep) else 8,
            "colour_bar": drawn and on(self.colour_bar),
            "scale_bar": drawn and on(self.scale_bar) and (INSIDE if on(self.inside) else BELOW),
            "stamp": drawn and on(self.stamp),
            "output_size": text(self.size) or "none",
            "title": text(self.title),
            "figure": paged,
            "figure_width": self.width.value() if paged else None,
            "dpi": self.dpi.value() if paged else None,
            "dtype": OWN_TYPE if drawn else self.dtype.value,
        }
