"""What the file said about its raster, and the user's corrections."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from floatscope.gl import FloatscopeError

from ...data.dataset import Dataset
from ...data.summary import facts
from ...run.notes import of_reading
from ..controls import digits, plain
from ..controls.basic import Choice, Field, icon_button
from ..controls.layout import Form, column, padded, row
from ..controls.pixel_size import PixelSizeField
from ..document import Document
from ..files.opening import Opening
from .metadata import MetadataPanel


class SourcePanel(QWidget):
    def __init__(self, document: Document, opening: Opening) -> None:
        super().__init__()
        self._document, self._opening = document, opening
        self.selection = Choice("dataset")
        self.selection.edited.connect(self._select)
        self.nodata = Field("no-data value", "none")
        self.nodata.setToolTip("The stored value that means no data; nan for none. Empty takes the file's.")
        self.nodata.edited.connect(self._set_nodata)
        self.pixel_size = PixelSizeField()
        self.pixel_size.edited.connect(self._set_pixel_size)
        self._form = Form(74)
        self.input_button = icon_button("add", "Add one of these as an input", lambda: None)
        self.input_button.setMenu(QMenu(self))
        self.input_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.input_button.setStyleSheet("::menu-indicator { image: none; }")
        self.input_button.menu().aboutToShow.connect(self._offer_variables)
        self._content_row = row(self.selection, self.input_button, spacing=2, grow=self.selection)
        self._form.add("Content", self._content_row)
        self._form.add("No data", self.nodata)
        self._form.add("Pixel size", self.pixel_size)
        self._form.setRowVisible(self._content_row, False)
        self.error, self.notes = plain.Paragraph("error"), plain.Paragraph("notice")
        self.metadata = MetadataPanel()
        padded(self, column(self._form, self.error, self.notes, self.metadata, grow=self.metadata), 10, 2)
        document.dataset_changed.connect(self._refresh)
        document.inputs_changed.connect(self._show_notes)

    def _refresh(self) -> None:
        dataset = self._document.dataset
        if dataset is None:
            return
        grid, raster = dataset.header.grid, dataset if isinstance(dataset, Dataset) else None
        self.selection.offer((name, name) for name in dataset.choices)
        self.selection.show_value(dataset.selection)
        self._form.setRowVisible(self._content_row, len(dataset.choices) > 1)
        self._form.setRowVisible(self.nodata, raster is not None)
        self._form.setRowVisible(self.pixel_size, raster is not None)  # a mesh has it on its card
        self.nodata.show_value(digits.shortest(raster.nodata) if raster and raster.nodata is not None else "")
        self.pixel_size.show_grid(grid)
        self.error.say("")
        self._show_notes()
        self.metadata.show_entries((*facts(dataset), *dataset.metadata.items()))

    def _show_notes(self) -> None:
        if dataset := self._document.dataset:
            others = (one for one in self._document.inputs.values() if one is not dataset)
            notes = (*dataset.notes, *(note for one in others for note in of_reading(one)))
            self.notes.say("\n".join(dict.fromkeys(notes)))

    def _offer_variables(self) -> None:
        menu, file = self.input_button.menu(), self._opening.shelf.current
        menu.clear()
        for name in file.dataset.choices if file else ():
            assert file
            menu.addAction(plain.menu_text(name), partial(self._opening.inputs.add_variable, file, name))

    def _select(self, name: str) -> None:
        self._refresh()  # the list shows what is open, which may turn out to stay
        self._opening.select(name)

    def _set_nodata(self, text: str) -> None:
        self._correct(lambda: self._opening.set_nodata(digits.number(text, "No data") if text else None))

    def _set_pixel_size(self, text: str) -> None:
        self._correct(lambda: self._opening.set_pixel_size(self.pixel_size.size_in(text)))

    def _correct(self, correction: Callable[[], None]) -> None:
        try:
            correction()
        except FloatscopeError as error:
            self._refresh()
            self.error.say(str(error))
